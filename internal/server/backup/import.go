package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// MostBytes is the size of the largest file that is imported.
const MostBytes = 1 << 40

// ErrTooLarge refuses a file over the limit.
var ErrTooLarge = api.ErrTooLarge.Errorf("the backup is over the limit of %d TiB", MostBytes>>40)

var (
	importFleet  = store.NewScript[struct{ Found string }]("admin/import_fleet", store.Durable)
	importGlobal = store.NewScript[store.Done]("admin/import_global", store.Durable)
	importAudit  = store.NewScript[store.Done]("admin/import_audit", store.Durable)
)

// Import takes a file in. It writes nothing until it has read and checked all of it, and found none of
// its fleets in the store. If it fails after that, another call with the same file completes it.
func (b *Backups) Import(ctx context.Context, caller store.Caller, file io.Reader) (api.Backup, error) {
	if !b.importing.TryLock() {
		return api.Backup{}, api.ErrUnavailable.Errorf("this front end is busy with another import")
	}
	defer b.importing.Unlock()
	spool, err := b.builds.Spool()
	if err != nil {
		return api.Backup{}, err
	}
	defer spool.Close()

	limited := &io.LimitedReader{R: file, N: MostBytes + 1}
	found, err := verify(io.TeeReader(limited, spool))
	if limited.N == 0 {
		err = ErrTooLarge
	}
	if err == nil {
		err = b.refuseTaken(ctx, &found)
	}
	if err != nil {
		return api.Backup{}, err
	}
	l := loader{Backups: b, store: b.store.As(caller), ctx: ctx, contents: &found}
	if err := l.load(io.NewSectionReader(spool, 0, MostBytes)); err != nil {
		return api.Backup{}, l.interrupted(err)
	}
	return found.Backup, nil
}

// refuseTaken refuses a file whose fleets or named builds are there, unless its own import left them
// unfinished. No fleet is finished before all else is in, so one that is unfinished vouches for the rest.
func (b *Backups) refuseTaken(ctx context.Context, found *contents) error {
	var taken, finished []string
	resumes := false
	for _, fleet := range found.fleets {
		reply, err := importFleet.Run(ctx, b.store, fleet, store.Request{"checksum": found.SHA256})
		switch {
		case errors.Is(err, api.ErrFleetExists):
			taken = append(taken, fleet.String())
		case err != nil:
			return err
		case reply.Found == "finished":
			finished = append(finished, fleet.String())
		case reply.Found == "unfinished":
			resumes = true
		}
	}
	if !resumes && len(finished) > 0 && len(taken) == 0 {
		return api.ErrFleetExists.Errorf("nothing was imported, since these fleets are there already, from this very backup: %s", some(finished))
	} else if len(taken) > 0 {
		return api.ErrFleetExists.Errorf("nothing was imported, since these fleets exist already: %s; delete them, or import into an empty store", some(taken))
	}
	for _, name := range slices.Sorted(maps.Keys(found.folders)) {
		env, id, _ := strings.Cut(name, "/")
		build, err := b.hosting.NamedBuild(ctx, env, id)
		if err != nil && !errors.Is(err, api.ErrNotFound) {
			return err
		} else if err == nil && build.Folder != found.folders[name] {
			taken = append(taken, name)
		}
	}
	if len(taken) > 0 {
		return api.ErrInvalidRequest.Errorf("nothing was imported, since other builds have these names already: %s; delete them first", some(taken))
	}
	return nil
}

func some(names []string) string {
	const most = 50
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// loader sends the entries of a file that was verified to the scripts, in batches.
type loader struct {
	*Backups
	*contents
	ctx   context.Context
	store *store.Store
	// fleet is that of the section, and zero in the global one.
	fleet store.Fleet

	// revoked has the ids of revoked keys, from the first key on.
	revoked map[string]bool

	stage stage
	batch []entry
	bytes int
}

func (l *loader) load(file io.Reader) error {
	r, err := newReader(file)
	for err == nil {
		var e entry
		if e, err = r.next(); err == nil && len(e) == 0 {
			return inOrder(l.flush, l.finish)
		} else if err == nil {
			err = l.take(e, r)
		}
	}
	return err
}

func (l *loader) take(e entry, r io.Reader) error {
	stage := kinds[e[0]].stage
	if stage != l.stage || e[0] == "fleet" || e[0] == "global" || len(l.batch) == pageRecords || l.bytes >= pageBytes {
		if err := l.flush(); err != nil {
			return err
		}
	}
	switch l.stage = stage; e[0] {
	case "fleet":
		l.fleet = store.ParseFleet(e[1])
	case "global":
		l.fleet = store.Global
		return importAudit.Do(l.ctx, l.store, store.Global, store.Request{"step": "begin"})
	case "file":
		return l.putFile(e[1], e[2], io.LimitReader(r, number(e[4])))
	case "missing":
		return nil
	}
	if revoked, err := l.isRevoked(e); err != nil {
		return err
	} else if revoked {
		l.RevokedKeys++
		return nil
	}
	l.batch = append(l.batch, e)
	for _, value := range e {
		l.bytes += len(value)
	}
	return nil
}

func (l *loader) putFile(env, owner string, body io.Reader) (err error) {
	if l.fleet == store.Global {
		return l.builds.NamedDir(env, owner).Put(body)
	}
	_, err = l.builds.Put(env, owner, body)
	return err
}

func (l *loader) flush() error {
	entries := l.batch
	switch l.batch, l.bytes = nil, 0; {
	case len(entries) == 0:
		return nil
	case l.stage == stagePast:
		return l.restorePast(entries)
	case l.stage == stageGlobal:
		most := map[string]int{"key": limits.Keys, "machine": limits.Machines, "build": hosting.MostNamedBuilds}
		return importGlobal.Do(l.ctx, l.store, store.Global, store.Request{"entries": entries, "most": most})
	case l.fleet == store.Global:
		return importAudit.Do(l.ctx, l.store, store.Global, store.Request{"step": "add", "entries": entries})
	}
	return importFleet.Do(l.ctx, l.store, l.fleet, store.Request{"checksum": l.SHA256, "entries": entries})
}

func (l *loader) finish() error {
	detail := fmt.Sprintf("fleets %d, rooms %d, keys %d, sha256 %s", l.Fleets, l.Rooms, l.Keys, l.SHA256)
	if err := importAudit.Do(l.ctx, l.store, store.Global, store.Request{"step": "finish", "detail": detail}); err != nil {
		return err
	}
	for _, l.fleet = range l.fleets {
		if err := importFleet.Do(l.ctx, l.store, l.fleet, store.Request{"checksum": l.SHA256, "entries": []entry{{"finish"}}}); err != nil {
			return err
		}
		_, _ = reaper.Upgrade(l.ctx, l.store, l.fleet) // the fleet is whole, and the reaper finishes what this leaves
	}
	return nil
}

// interrupted says where an import stopped, and what to do.
func (l *loader) interrupted(err error) error {
	where := "keys, machines and named builds"
	if l.fleet != store.Global {
		where = "fleet " + l.fleet.String()
	}
	refusal := &api.Error{Code: api.ErrUnavailable, Message: "this front end is stopping"}
	if l.ctx.Err() == nil && !errors.As(err, &refusal) {
		l.store.Log().Error().Err(err).Msg("an import failed")
		refusal = &api.Error{Code: api.ErrInternal, Message: "usher's log has the cause"}
	}
	return refusal.Code.Errorf("the import stopped at %s: %s; import the same file again to complete it", where, refusal.Message)
}
