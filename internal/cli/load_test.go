package cli

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest"
	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestBadInputToLoadSendsNothingAndLeavesFilesAlone(t *testing.T) {
	var requests atomic.Int64
	s := fakeShell(t, func() (int, any) { requests.Add(1); return 500, nil })
	t.Chdir(t.TempDir())
	const old = `{"version":1,"setup":{"scenario":"steady"}}`
	os.WriteFile("old.json", []byte(old), 0o600)
	for line, want := range map[string]string{
		"":                                  "name a scenario: steady, churn",
		"stedy --rooms 5":                   `no scenario "stedy"; take one of steady`,
		"steady --rooms 0":                  "--rooms: 0 is not from 1",
		"steady --url ftp://127.0.0.1":      "URL",
		"steady --key=":                     "--key is empty",
		"steady --threshold reserve.p99<1s": `does not measure "reserve"; it measures beat`,
		"steady --json new.json --html no/a.html":     "--html: no/a.html cannot be written",
		"steady --json old.json --html .":             "--html: . cannot be written",
		"steady --json new.json --html ./new.json":    "would overwrite",
		"steady --json --rooms=5":                     "looks like a flag",
		"compare old.json":                            "name two reports",
		"compare old.json missing.json":               "missing.json",
		"compare old.json old.json --html ./old.json": "would overwrite",
	} {
		_, stderr := s.exits(exitUsage, "load "+line)
		s.has(stderr, want)
	}
	if files := must.Get(filepath.Glob("*")); requests.Load() != 0 || len(files) != 1 || string(must.Get(os.ReadFile("old.json"))) != old {
		t.Errorf("%d requests, files %v", requests.Load(), files)
	}
}

func TestProgressIsOneLineOnATerminalAndNowAndThenInAPipe(t *testing.T) {
	play := func(columns int) string {
		var out strings.Builder
		p := loadProgress{to: &out, columns: func() int { return columns }, interrupted: func() bool { return false }}
		for second := range 25 {
			p.show(loadtest.Progress{Phase: loadtest.Measuring, Elapsed: time.Duration(second) * time.Second, Rooms: 40, Rate: 8, P99: time.Millisecond})
		}
		p.show(loadtest.Progress{Phase: loadtest.Cleaning, Rooms: 40})
		p.clear()
		return out.String()
	}
	if lines := strings.Split(play(0), "\n"); len(lines) != 5 || lines[2] != "measuring 20s: 40 rooms, 8 requests/s, p99 1.0ms, 0 errors" {
		t.Errorf("a pipe got %q", lines)
	}
	if drawn := play(31); strings.Contains(drawn, "\n") ||
		!strings.HasSuffix(drawn, "\rmeasuring 24s: 40 rooms, 8 req\rcleaning up 0s: 40 rooms      \r"+strings.Repeat(" ", 30)+"\r") {
		t.Errorf("a terminal got %q", drawn)
	}
}
