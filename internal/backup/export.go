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
	"sync"

	"github.com/usher-rooms/usher/internal/builds"
	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// One script call gets through so many records, or about so many bytes.
const (
	pageRecords = 100
	pageBytes   = 256 << 10
)

var (
	exportFleetScript   = store.NewScript("export_fleet")
	exportScanScript    = store.NewScript("export_scan")
	exportStreamScript  = store.NewScript("export_stream")
	exportRecordsScript = store.NewScript("export_records")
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
	ctx   context.Context
	out   *writer
	fleet store.Fleet
}

// Export writes a file while the store goes on serving. After an error, what it wrote has no trailer.
func (b *Backups) Export(ctx context.Context, to io.Writer) error {
	fleets, err := b.store.Fleets(ctx, "")
	if err != nil {
		return err
	}
	out := newWriter(to)
	for _, fleet := range fleets {
		if err := (section{b, ctx, out, fleet}).exportFleet(); err != nil {
			return err
		}
	}
	if err := (section{b, ctx, out, store.Fleet{}}).exportGlobal(); err != nil {
		return err
	}
	return out.finish()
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
	reply, err := s.store.Do(s.ctx, exportFleetScript, s.fleet, arguments(slices.Sorted(maps.Keys(texts)))...)
	if err != nil || len(reply) == 0 {
		return err
	}
	_ = s.out.entry("fleet", s.fleet.String())
	meta, uploads := reply.List(0).Pairs(), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(meta)) {
		if settings[name] != nil {
			_ = s.out.entry("setting", name, meta[name])
		}
	}
	for i := range reply.List(1) {
		e := textsOf(reply.List(1).List(i))
		var d struct{ Build string }
		if _ = s.out.entry(e...); e[0] == "deployment" && json.Unmarshal([]byte(e[2]), &d) == nil && d.Build != "" {
			uploads[d.Build] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(uploads)) {
		file, _, err := s.builds.Read(s.fleet.Env, s.fleet.Name, id)
		if err := s.file(file, err, entry{"file", s.fleet.Env, s.fleet.Name, id}, "build "+id+" of fleet "+s.fleet.String()); err != nil {
			return err
		}
	}
	return inOrder(
		s.stream("audit", "audit"), s.stream("event", "events"),
		// A hosted room moves between two hashes as it is suspended and woken, so scans of those could both
		// miss it. Its stays lie in one place for all its life.
		s.records("hosted", "hosting", "h "), s.records("external", "rooms", ""),
		s.records("local", "hosting", "lobby "), s.records("process", "hosting", "p "),
		s.pairs("kept", "session ", func(id, kept string) error { return s.out.entry("session", id, kept[:13], kept[13:]) }),
	)
}

func (s section) exportGlobal() error {
	var named []string
	return inOrder(
		func() error { return s.out.entry("global") },
		s.pairs("builds", "", func(_, stored string) error {
			named = append(named, stored)
			var b hosting.NamedBuild
			if err := json.Unmarshal([]byte(stored), &b); err != nil || b.Archive == "" {
				return err
			}
			file, err := s.builds.Shelf(b.Env, b.Folder).Open(b.Archive)
			return s.file(file, err, entry{"file", b.Env, b.Folder, b.Archive}, "named build "+b.Env+"/"+b.ID)
		}),
		s.stream("audit", "audit"),
		s.pairs("api_keys", "", func(hash, stored string) error { return s.out.entry("key", hash, stored) }),
		s.pairs("machines", "", func(_, stored string) error { return s.out.entry("machine", stored) }),
		func() (err error) {
			for _, stored := range named {
				err = s.out.entry("build", stored)
			}
			return err
		},
	)
}

// file writes a build that was opened, or says that it is missing, which must not cost the whole backup.
func (s section) file(file *os.File, opening error, head entry, what string) error {
	if errors.Is(opening, api.ErrNotFound) || errors.Is(opening, os.ErrNotExist) {
		return s.out.entry("missing", what)
	} else if opening != nil {
		return opening
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	_ = s.out.entry(append(head, strconv.FormatInt(info.Size(), 10))...)
	if _, err := io.CopyN(s.out, file, info.Size()); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func (s section) scope() string {
	if s.fleet == (store.Fleet{}) {
		return "global"
	}
	return "fleet"
}

// stream writes a stream as far as it went when this began.
func (s section) stream(kind, key string) func() error {
	return func() error {
		for after, last := "0-0", ""; ; {
			page, err := s.store.Do(s.ctx, exportStreamScript, s.fleet, s.scope(), key, after, last, pageRecords)
			for i := 1; i < len(page) && err == nil; i++ {
				last, after = page.String(0), page.List(i).String(0)
				err = s.out.entry(append(entry{kind, after}, textsOf(page.List(i).List(1))...)...)
			}
			if err != nil || len(page) <= pageRecords {
				return err
			}
		}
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

// pairs goes through the fields of a hash that have a prefix.
func (s section) pairs(key, prefix string, each func(field, value string) error) func() error {
	return func() error {
		return s.scan(key, prefix, "values", func(page []string) (err error) {
			for i := 0; i < len(page) && err == nil; i += 2 {
				err = each(page[i], page[i+1])
			}
			return err
		})
	}
}

// records writes what lua/export_records.lua finds under the names that have a prefix in a hash.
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

func arguments(values []string) []any {
	all := make([]any, len(values))
	for i, value := range values {
		all[i] = value
	}
	return all
}
