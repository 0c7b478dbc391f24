package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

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
	signs := strings.NewReplacer("|", "\x1f", "^", "\x1e", "~", "\x1d", "@", strconv.Itoa(now))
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

func TestMisplacedEntryIsRefusedByNameThoughItsChecksumIsRight(t *testing.T) {
	for _, c := range [][3]string{
		{"dev/arena", "dev/{a}", "{a}"}, {"missing", "key", "values"}, {"lobby", "foyer", "no such kind"}, {"missing", "machine", "out of place"},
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
	f.Add([]byte("usher backup 3\n"))
	f.Add([]byte("usher backup 1\n\x01\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, file []byte) {
		_, err := Verify(bytes.NewReader(file))
		end := max(0, len(file)-sha256.Size)
		if sum := sha256.Sum256(file[:end]); err == nil && !bytes.Equal(sum[:], file[end:]) || err != nil && !errors.Is(err, api.ErrInvalidRequest) {
			t.Fatalf("got %v", err)
		}
	})
}
