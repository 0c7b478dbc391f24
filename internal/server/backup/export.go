package backup

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/store"
)

// One script call gets through so many records, or about so many bytes.
const (
	pageRecords = 100
	pageBytes   = 256 << 10
)

type fleetHead struct{ Entries []entry }

var (
	exportFleet   = store.NewScript[fleetHead]("admin/export_fleet")
	exportRecords = store.NewScript[struct {
		Done    int
		Entries []entry
	}]("admin/export_records")
)

// Backups exports from a store and its builds, and imports into them.
type Backups struct {
	store     *store.Store
	hosting   *hosting.Hosting
	builds    *builds.Store
	importing sync.Mutex
}

// New returns the backups of a store.
func New(s *store.Store, hosts *hosting.Hosting, files *builds.Store) *Backups {
	return &Backups{store: s, hosting: hosts, builds: files}
}

// section is the export of one fleet, or with none of what is global.
type section struct {
	*Backups
	ctx           context.Context
	out           *writer
	fleet         store.Fleet
	allowsMissing bool
	// uses has the entries written so far that may name a file.
	uses *[]entry
}

// Export writes a file while the store goes on serving. After an error, what it wrote has no trailer.
func (b *Backups) Export(ctx context.Context, to io.Writer) error {
	return section{Backups: b, ctx: ctx, out: newWriter(to)}.exportAll()
}

// ExportAllowingMissing is [Backups.Export] that only names a build whose file this front end lacks.
func (b *Backups) ExportAllowingMissing(ctx context.Context, to io.Writer) error {
	return section{Backups: b, ctx: ctx, out: newWriter(to), allowsMissing: true}.exportAll()
}

func (s section) exportAll() error {
	fleets, err := s.store.Fleets(s.ctx, "")
	if err != nil {
		return err
	}
	for _, fleet := range fleets {
		one := s
		one.fleet = fleet
		if err := one.exportFleet(); err != nil {
			return err
		}
	}
	return inOrder(s.exportGlobal, s.out.finish)
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s section) exportFleet() error {
	head, err := exportFleet.Run(s.ctx, s.store, s.fleet, nil)
	if err != nil || len(head.Entries) == 0 {
		return err
	}
	_ = s.out.entry("fleet", s.fleet.String())
	for _, e := range head.Entries {
		_ = s.out.entry(e...)
	}
	s.uses = &head.Entries
	return inOrder(
		s.records("text", "hosting", ""), func() error { return s.files(s.uploadsOf(*s.uses))() },
		s.stream("audit", "audit"), s.stream("event", "events"),
		// A hosted room moves between two hashes as it is suspended and woken, so scans of those could both
		// miss it. Its assignments lie in one place for all its life.
		s.records("hosted", "hosting", "h "), s.records("external", "rooms", ""),
		s.records("local", "hosting", "lobby "), s.records("process", "hosting", "p "),
		s.pairs("kept", s.expiring),
	)
}

func (s section) exportGlobal() error {
	named, files, err := s.namedBuilds()
	if err != nil {
		return err
	}
	_ = s.out.entry("global")
	return inOrder(
		s.files(files), s.stream("audit", "audit"),
		s.pairs("api_keys", func(hash, stored string) error { return s.out.entry("key", hash, stored) }),
		s.pairs("machines", func(_, stored string) error { return s.out.entry("machine", stored) }),
		func() (err error) {
			for _, stored := range named {
				err = s.out.entry("build", stored)
			}
			return err
		},
		s.pastAudits,
	)
}

// expiring writes a record of lua/lib/expiring.lua, unless it is the outcome of an operation.
func (s section) expiring(id, stored string) error {
	const deadlineSize = 13
	if strings.HasPrefix(id, "op ") {
		return nil
	}
	return s.out.entry("session", id, stored[:deadlineSize], stored[deadlineSize:])
}

// readStream goes through a stream as far as it went when this began.
func (s section) readStream(key string, each func(store.Entry) error) error {
	newest, err := s.store.EntriesBack(s.ctx, s.fleet, key, "+", 1)
	for from := "-"; len(newest) > 0 && from != "("+newest[0].ID; {
		page, err := s.store.Entries(s.ctx, s.fleet, key, from, newest[0].ID, pageRecords)
		for i := 0; i < len(page) && err == nil; i++ {
			from, err = "("+page[i].ID, each(page[i])
		}
		if err != nil || len(page) < pageRecords {
			return err
		}
	}
	return err
}

func (s section) stream(kind, key string) func() error {
	return func() error {
		return s.readStream(key, func(e store.Entry) error { return s.out.entry(append(entry{kind, e.ID}, e.Values...)...) })
	}
}

// scan gives each page of the fields of a hash that have a prefix, as names and values in turn.
func (s section) scan(key, prefix string, each func(page []string) error) error {
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		page, next, err := s.store.ScanHash(s.ctx, s.fleet, key, prefix, cursor, pageRecords)
		if err == nil {
			cursor, err = next, each(page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pairs goes through the fields of a hash.
func (s section) pairs(key string, each func(field, value string) error) func() error {
	return func() error {
		return s.scan(key, "", func(page []string) (err error) {
			for i := 0; i < len(page) && err == nil; i += 2 {
				err = each(page[i], page[i+1])
			}
			return err
		})
	}
}

// records writes what lua/admin/export_records.lua finds under the names that have a prefix in a hash.
func (s section) records(what, key, prefix string) func() error {
	return func() error {
		return s.scan(key, prefix, func(pairs []string) error {
			var names []string
			for pair := range slices.Chunk(pairs, 2) {
				names = append(names, strings.TrimPrefix(pair[0], prefix))
			}
			for len(names) > 0 {
				page, err := exportRecords.Run(s.ctx, s.store, s.fleet, store.Request{"what": what, "names": names[:min(len(names), pageRecords)], "most_bytes": pageBytes})
				for i := 0; i < len(page.Entries) && err == nil; i++ {
					if err = s.out.entry(page.Entries[i]...); isSave(page.Entries[i]) {
						*s.uses = append(*s.uses, page.Entries[i])
					}
				}
				if err != nil {
					return err
				}
				names = names[page.Done:]
			}
			return nil
		})
	}
}
