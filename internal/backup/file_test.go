package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/builds"
	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/pool"
	"github.com/usher-rooms/usher/internal/reaper"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const now = 1767323045000

var oneBuild = func() []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	w.WriteHeader(&tar.Header{Name: "server", Mode: 0o755})
	w.Close()
	return out.Bytes()
}()

// sample has every kind of entry, in format 1. In it | ^ ~ stand for the separators, and @ for the time.
func sample() []entry {
	const (
		policy  = `"policy":{"rooms":2,"start_ms":1000,"idle_ms":0,"grace_ms":1000,"on_crash":"suspend","transport":"tcp"}`
		id      = "proc_0123456789abcdef"
		process = `{"id":"` + id + `","version":1,"machine":"m","region":"eu","status":"running","created":@,"heard":@,"rooms":1,` + policy + `}`
		hosted  = `"attributes":"","terms":"","private":"","version":1`
		amounts = `{"cpu":1,"memory":1,"ports":1}`
	)
	entries := []entry{
		{"fleet", "dev/arena"}, {"setting", "current", "1"}, {"setting", "app", "@"}, {"setting", "hold_ms", "5000"},
		{"setting", "webhook", "https://hooks.example|the-secret-of-the-webhook|v|0-0|||0||||"},
		{"drain", "|us||", ""}, {"text", "home", "eu process"},
		{"deployment", `{"version":1,"created":@,"capacity":8,"max_processes":5,"warm":{"eu":1},"takes":` + amounts + `,` + policy + `}`, `{"command":["game"]}`},
		{"file", "dev", "arena", fmt.Sprintf("%x", sha256.Sum256(oneBuild)), strconv.Itoa(len(oneBuild))}, {"missing", "build x"},
		{"audit", "@-0", "action", "fleet.update"}, {"event", "@-0", "type", "room.removed", "result", "[1]"},
		{"room", "e", `............pod|s|eu|8|open|||@||1|open|1|1|6||||@|||0|||~{"removed":{"p3":"gone"}}~p1^~1|0|@^p2|held|@|t||r`, "@", "", "", ""},
		{"room", "h", `............` + id + `|s|eu|8|open|||@|||open|0|0|8|||||||0|||~{"hosted":{"ready":@,"wanted":@,` + hosted + `}}~~`, "@", "1", "h s " + id + " @ ^", process},
		{"lobby", `{"room":"h","code":"c","visibility":"public","region":"eu","player":"p","created":@,"caps":{"source":"a","of_source":1,"public":1}}`, "{}"},
		{"room", "z", `............|s|eu|8|open|||@|||open|0|0|8|||||||0|||~{"hosted":{"status":"suspended","at":@,"reason":"idle",` + hosted + `}}~~`, "", "", "z s " + id + " @ @^", ""},
		{"process", process, "@ 0.5 12 0^", "z s " + id + " @ @^", "3 h s^"}, {"session", "session x s", "1767323099000", "ended"},
		{"global"}, {"audit", "@-0", "action", "key.create"},
		{"key", strings.Repeat("a", 64), `{"id":"key_a","name":"k","role":"viewer","env":"","fleet":"","created":"@"}`},
		{"machine", `{"id":"m","region":"eu","runtime":"process","host":"h","ping_port":1,"ping_url":"","processes":1,"fleets":"","heard":@,"used":` + amounts + `,"free":` + amounts + `}`},
		{"build", `{"env":"dev","id":"b","tag":"","size":1,"secret":"s","folder":"f","status":"created","created_by":"k","created":@}`},
	}
	signs := strings.NewReplacer("|", field, "^", item, "~", part, "@", strconv.Itoa(now))
	for _, e := range entries {
		for i := range e {
			e[i] = signs.Replace(e[i])
		}
	}
	return entries
}

func fileOf(entries []entry) []byte {
	var out bytes.Buffer
	w := newWriter(&out)
	for _, e := range entries {
		if w.entry(e...); e[0] == "file" {
			w.Write(oneBuild)
		}
	}
	w.finish()
	return out.Bytes()
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	file := fileOf(sample())
	if _, err := Verify(bytes.NewReader(file)); err != nil {
		t.Fatal(err)
	}
	for at := 1; at < len(file); at++ {
		if _, err := Verify(bytes.NewReader(file[:at])); !errors.Is(err, api.ErrInvalidRequest) || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("cut at %d: %v", at, err)
		}
		changed := slices.Clone(file)
		changed[at] ^= 1
		if _, err := Verify(bytes.NewReader(changed)); !errors.Is(err, api.ErrInvalidRequest) {
			t.Fatalf("changed at %d: %v", at, err)
		}
	}
	if _, err := Verify(bytes.NewReader(append(file, 0))); err == nil {
		t.Error("a byte after the end was taken")
	}
}

func TestMalformedRecordIsRefusedByNameThoughItsChecksumIsRight(t *testing.T) {
	for _, c := range [][3]string{
		{`"policy"`, `"Policy"`, "policy"}, {`"heard":1767323045000,"rooms"`, `"rooms"`, "never heard"}, {`"ready":1767323045000`, `"ready":null`, "ready"},
		{"5000", "soon", "not a time"}, {"hold_ms", "rooms", "unknown"}, {"1\x1f0\x1f17", "2\x1f0\x1f17", "miscounted"}, {"p1\x1e", "p1", "list"},
		{`"code":"c"`, `"code":"\ud800"`, "not JSON"}, {"[1]", "[1", "result"}, {"dev/arena", "dev/{a}", "{a}"}, {"missing", "key", "values"},
	} {
		entries := sample()
		for _, e := range entries {
			for i := range e {
				e[i] = strings.Replace(e[i], c[0], c[1], 1)
			}
		}
		if _, err := Verify(bytes.NewReader(fileOf(entries))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q for %q: %v", c[1], c[0], err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(fileOf(sample()))
	f.Add(fileOf([]entry{{"global"}}))
	f.Add([]byte("usher backup 2\n"))
	f.Add([]byte("usher backup 1\n\x01\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, file []byte) {
		_, err := Verify(bytes.NewReader(file))
		end := max(0, len(file)-sha256.Size)
		if sum := sha256.Sum256(file[:end]); err == nil && !bytes.Equal(sum[:], file[end:]) || err != nil && !errors.Is(err, api.ErrInvalidRequest) {
			t.Fatalf("got %v", err)
		}
	})
}

// Whatever passes the checks must not fail a script: in the import, or while time ends all of it.
func FuzzImport(f *testing.F) {
	for i, e := range sample() {
		f.Add(uint(i), uint(len(e)-1), e[len(e)-1])
		f.Add(uint(i), uint(min(2, len(e)-1)), e[min(2, len(e)-1)])
	}
	var clock time.Time
	s, err := store.Open(f.Context(), store.Options{URL: testenv.Redis(f).URL(), Log: zerolog.Nop(), Clock: func() time.Time { return clock }})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { s.Close() })
	files, _ := builds.Open(f.TempDir())
	machines := pool.New(s)
	b := New(s, hosting.New(s, machines, files), files)
	f.Fuzz(func(t *testing.T, which, position uint, value string) {
		entries := sample()
		e := entries[which%uint(len(entries))]
		e[position%uint(len(e))] = value
		// Each record also comes twice, as from a scan.
		if kinds[e[0]].stage >= stageRooms {
			entries = slices.Insert(entries, int(which%uint(len(entries))), e)
		}
		file := fileOf(entries)
		if _, err := Verify(bytes.NewReader(file)); err != nil {
			return
		}
		clock = time.UnixMilli(now)
		s.Client().FlushAll(t.Context())
		_, err := b.Import(t.Context(), bytes.NewReader(file))
		for step := 0; step < 4 && err == nil; step++ {
			s.Client().HDel(t.Context(), "usher:{dev/arena}:meta", "alive_until")
			if _, err = reaper.Sweep(t.Context(), s, machines, store.Fleet{Env: "dev", Name: "arena"}); err == nil {
				err = b.Export(t.Context(), io.Discard)
			}
			clock = clock.Add(20 * time.Second << (8 * step))
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
