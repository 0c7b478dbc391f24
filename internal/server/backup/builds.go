package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/registry/api"
)

// buildFile is the file of a build that a deployment or a name keeps.
type buildFile struct {
	// owner is the fleet, or for a named build the folder.
	env, owner, id string
	what           string
	open           func() (builds.File, error)
}

// uploadsOf returns the files that a fleet's deployments and rooms use, given some of its entries.
func (s section) uploadsOf(entries []entry) (files []buildFile) {
	ids := map[string]string{}
	for _, e := range entries {
		var d struct{ Build string }
		if e[0] == "deployment" && json.Unmarshal([]byte(e[2]), &d) == nil && d.Build != "" {
			ids[d.Build] = "build " + d.Build
		} else if isSave(e) {
			ids[e[2]] = "the save of room " + strings.TrimPrefix(e[1], hosting.SavePrefix)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		files = append(files, buildFile{s.fleet.Env, s.fleet.Name, id, ids[id] + " of fleet " + s.fleet.String(), func() (builds.File, error) {
			return s.builds.Read(s.fleet.Env, s.fleet.Name, id)
		}})
	}
	return files
}

func isSave(e entry) bool {
	return e[0] == "text" && strings.HasPrefix(e[1], hosting.SavePrefix) && archive.IsID(e[2])
}

// namedBuilds returns the records of the named builds, and the files of those that have one.
func (s section) namedBuilds() (records []string, files []buildFile, err error) {
	err = s.pairs("builds", func(_, stored string) error {
		records = append(records, stored)
		var b hosting.NamedBuild
		if err := json.Unmarshal([]byte(stored), &b); err != nil || b.Archive == "" {
			return err
		}
		files = append(files, buildFile{b.Env, b.Folder, b.Archive, "named build " + b.Env + "/" + b.ID, func() (builds.File, error) {
			return s.builds.NamedDir(b.Env, b.Folder).Open(b.Archive)
		}})
		return nil
	})()
	return records, files, err
}

func isMissing(err error) bool {
	return errors.Is(err, api.ErrNotFound) || errors.Is(err, os.ErrNotExist)
}

func lacking(builds ...string) error {
	return api.ErrBuildMissing.Errorf("this front end lacks the file of %s; export from one that has it, upload it again, "+
		"or leave such builds out with --allow-missing-builds (allow_missing_builds=true)", some(builds))
}

// CheckBuilds names each build whose file would fail an export. Once an export has begun, it can only break off.
func (b *Backups) CheckBuilds(ctx context.Context) error {
	fleets, err := b.store.Fleets(ctx, "")
	if err != nil {
		return err
	}
	_, files, err := section{Backups: b, ctx: ctx}.namedBuilds()
	for i := 0; i < len(fleets) && err == nil; i++ {
		var head fleetHead
		head, err = exportFleet.Run(ctx, b.store, fleets[i], nil)
		s := section{Backups: b, ctx: ctx, fleet: fleets[i]}
		err = cmp.Or(err, s.scan("hosting", hosting.SavePrefix, func(page []string) error {
			for pair := range slices.Chunk(page, 2) {
				head.Entries = append(head.Entries, entry{"text", pair[0], pair[1]})
			}
			return nil
		}))
		files = append(files, s.uploadsOf(head.Entries)...)
	}
	if err != nil {
		return err
	}
	var missing []string
	for _, build := range files {
		switch file, err := build.open(); {
		case isMissing(err):
			missing = append(missing, build.what)
		case err != nil:
			return fmt.Errorf("%s: %w", build.what, err)
		default:
			_ = file.Close() // it was only read
		}
	}
	if len(missing) > 0 {
		return lacking(missing...)
	}
	return nil
}

func (s section) files(all []buildFile) func() error {
	return func() error {
		for _, build := range all {
			if err := s.file(build); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s section) file(build buildFile) error {
	file, err := build.open()
	switch {
	case isMissing(err) && s.allowsMissing:
		return s.out.entry("missing", build.what)
	case isMissing(err):
		return lacking(build.what)
	case err != nil:
		return err
	}
	defer file.Close()
	_ = s.out.entry("file", build.env, build.owner, build.id, strconv.FormatInt(file.Size, 10))
	if _, err := io.CopyN(s.out, file, file.Size); err != nil {
		return fmt.Errorf("%s: %w", build.what, err)
	}
	return nil
}
