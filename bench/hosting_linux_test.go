package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/engineproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestHostingIsMeasuredAndNothingIsLeft(t *testing.T) {
	t.Parallel()
	dir, bench := build(t, "(new plain|running) process, SDK on|warm process, SDK off|large build|idle processes, TCP|Placement")
	temporary := t.TempDir()
	bench.Env = append(os.Environ(), "TMPDIR="+temporary)
	expectRows(t, bench, map[string]int{"| the game alone ": 1, "| with no build ": 1, "| at most 10 ms": 2, "% of a core": 2, "| at 100 processes ": 4})
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("files are left: %v %v", left, err)
	}
	testenv.Eventually(t, "the end of every agent, shim and game", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/exe")
		return !slices.ContainsFunc(links, func(link string) bool {
			program, _ := os.Readlink(link)
			return filepath.Dir(program) == dir
		})
	})
}

func TestContainerIsMeasuredBesideTheEngine(t *testing.T) {
	t.Parallel()
	if err := engineproc.Available(); err != nil {
		testenv.Missing(t, "a container engine", err)
	}
	_, bench := build(t, "container, SDK on")
	if out, err := bench.CombinedOutput(); err != nil || !strings.Contains(string(out), "| the engine alone ") {
		t.Fatalf("%v: %s", err, out)
	}
}
