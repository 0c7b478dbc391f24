package rooms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// auditPlace orders the entries of several streams. The global stream's fleet is "".
type auditPlace struct {
	ms, seq int64
	fleet   string
}

func (p auditPlace) compare(o auditPlace) int {
	return cmp.Or(cmp.Compare(p.ms, o.ms), cmp.Compare(p.seq, o.seq), cmp.Compare(p.fleet, o.fleet))
}

func (p auditPlace) id() string { return fmt.Sprintf("%d-%d", p.ms, p.seq) }

func readPlace(id, fleet string) auditPlace {
	place := auditPlace{fleet: fleet}
	_, _ = fmt.Sscanf(id, "%d-%d", &place.ms, &place.seq) // it was checked, or Redis wrote it
	return place
}

type auditEntry struct {
	place auditPlace
	api.AuditEntry
}

// Audit returns a page of an environment's audit log, newest first. It merges
// the logs of the fleets, also of deleted ones, with that of the keys which reach the environment.
func (r *Registry) Audit(ctx context.Context, env string, query api.AuditQuery) (api.AuditPage, error) {
	limit, err := limits.PageSize(query.Limit)
	var before *auditPlace
	if id, fleet, _ := strings.Cut(query.Cursor, "_"); limits.CheckEventID(id) == nil {
		before = new(readPlace(id, fleet))
	} else if query.Cursor != "" {
		err = limits.Field("cursor", errors.New("is not a next_cursor of this list"))
	}
	scope := Fleet{Env: env, Name: query.Fleet}
	if err := cmp.Or(err, checkScope(scope)); err != nil {
		return api.AuditPage{}, err
	}

	var mu sync.Mutex
	var newest []auditEntry
	var seen sync.Map
	read := func(ctx context.Context, fleet Fleet) error {
		if _, again := seen.LoadOrStore(fleet, true); again {
			return nil
		}
		entries, err := r.readAudit(ctx, fleet, scope, before, limit+1)
		mu.Lock()
		defer mu.Unlock()
		newest = append(newest, entries...)
		slices.SortFunc(newest, func(a, b auditEntry) int { return b.place.compare(a.place) })
		newest = newest[:min(len(newest), limit+1)]
		return err
	}
	if err := r.eachFleet(ctx, scope, read); err != nil {
		return api.AuditPage{}, err
	}
	var past []Fleet
	if scope.Name == "" {
		past, err = r.store.PastFleets(ctx, env)
	}
	for _, fleet := range append(past, store.Global) {
		if err == nil {
			err = read(ctx, fleet)
		}
	}
	if err != nil {
		return api.AuditPage{}, err
	}

	page := api.AuditPage{Entries: []api.AuditEntry{}}
	for _, entry := range newest[:min(len(newest), limit)] {
		page.Entries = append(page.Entries, entry.AuditEntry)
	}
	if len(newest) > limit {
		last := newest[limit-1].place
		page.NextCursor = new(last.id() + "_" + last.fleet)
	}
	return page, nil
}

// readAudit returns up to count entries of one stream that come before a place and concern the scope.
func (r *Registry) readAudit(ctx context.Context, fleet Fleet, scope Fleet, before *auditPlace, count int) ([]auditEntry, error) {
	size := count + 1
	if fleet == store.Global {
		size = max(size, 200)
	}
	var entries []auditEntry
	for {
		from := "+"
		if before != nil {
			from = before.id()
		}
		reply, err := r.store.EntriesBack(ctx, fleet, "audit", from, size)
		for _, entry := range reply {
			place, fields := readPlace(entry.ID, fleet.Name), entry.Fields()
			if before != nil && place.compare(*before) >= 0 {
				continue
			}
			before = &place
			if fleet.Name != "" || concerns(fields, scope, r.store.Caller) {
				entries = append(entries, auditEntry{place, api.AuditEntry{
					At: record.Time(fields["at"]), Actor: fields["actor"], ActorID: fields["actor_id"], Action: fields["action"],
					Target: joinTarget(fleet.Name, fields["target"]), Detail: fields["detail"],
				}})
			}
		}
		if len(reply) < size || len(entries) >= count {
			return entries, err
		}
	}
}

// concerns reports whether an entry of the global stream belongs in a scope's log.
func concerns(fields map[string]string, scope Fleet, caller store.Caller) bool {
	return (fields["env"] == scope.Env || fields["env"] == "" && !caller.Confined) && (scope.Name == "" || fields["fleet"] == scope.Name)
}

func joinTarget(fleet, target string) string {
	if fleet == "" || target == "" {
		return fleet + target
	}
	return fleet + "/" + target
}
