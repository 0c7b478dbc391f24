package backup

import (
	"cmp"
	"context"
	"io"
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

var (
	exportFleetScript   = store.NewScript("admin/export_fleet")
	exportScanScript    = store.NewScript("admin/export_scan")
	exportStreamScript  = store.NewScript("admin/export_stream")
	exportRecordsScript = store.NewScript("admin/export_records")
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
	head, err := s.store.Do(s.ctx, exportFleetScript, s.fleet)
	if err != nil || len(head) == 0 {
		return err
	}
	_ = s.out.entry("fleet", s.fleet.String())
	for i := range head {
		_ = s.out.entry(textsOf(head.List(i))...)
	}
	return inOrder(
		s.records("text", "hosting", ""), s.files(s.uploadsOf(head)),
		s.stream("audit", "audit"), s.stream("event", "events"),
		// A hosted room moves between two hashes as it is suspended and woken, so scans of those could both
		// miss it. Its stays lie in one place for all its life.
		s.records("hosted", "hosting", "h "), s.records("external", "rooms", ""),
		s.records("local", "hosting", "lobby "), s.records("process", "hosting", "p "),
		s.pairs("kept", func(id, kept string) error { return s.out.entry("session", id, kept[:13], kept[13:]) }),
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
	)
}

func (s section) scope() string {
	if s.fleet == (store.Fleet{}) {
		return "global"
	}
	return "fleet"
}

// readStream goes through a stream as far as it went when this began.
func (s section) readStream(key string, each func(id string, fields store.Reply) error) error {
	for after, last := "0-0", ""; ; {
		page, err := s.store.Do(s.ctx, exportStreamScript, s.fleet, s.scope(), key, after, last, pageRecords)
		for i := 1; i < len(page) && err == nil; i++ {
			last, after = page.String(0), page.List(i).String(0)
			err = each(after, page.List(i).List(1))
		}
		if err != nil || len(page) <= pageRecords {
			return err
		}
	}
}

func (s section) stream(kind, key string) func() error {
	return func() error {
		return s.readStream(key, func(id string, fields store.Reply) error {
			return s.out.entry(append(entry{kind, id}, textsOf(fields)...)...)
		})
	}
}

func (s section) scan(key, prefix, values string, each func(page []string) error) error {
	for cursor := ""; cursor != "0"; {
		page, err := s.store.Do(s.ctx, exportScanScript, s.fleet, s.scope(), key, prefix, cmp.Or(cursor, "0"), values)
		if err == nil {
			cursor, err = page.String(0), each(textsOf(page[1:]))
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
		return s.scan(key, "", "values", func(page []string) (err error) {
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
		return s.scan(key, prefix, "", func(names []string) error {
			for len(names) > 0 {
				args := []any{what, pageBytes}
				for _, name := range names[:min(len(names), pageRecords)] {
					args = append(args, strings.TrimPrefix(name, prefix))
				}
				page, err := s.store.Do(s.ctx, exportRecordsScript, s.fleet, args...)
				for i := 1; i < len(page) && err == nil; i++ {
					err = s.out.entry(textsOf(page.List(i))...)
				}
				if err != nil {
					return err
				}
				names = names[page.Int(0):]
			}
			return nil
		})
	}
}

func textsOf(list store.Reply) []string {
	all := make([]string, len(list))
	for i := range list {
		all[i] = list.String(i)
	}
	return all
}
