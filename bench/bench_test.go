//go:build unix

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testenv"
)

func TestMedianBelowItsTargetIsAnError(t *testing.T) {
	yardstick := []float64{100, 100, 100}
	var out strings.Builder
	err := printTable(&out, []row{
		rateRow("holds", "ceiling", []float64{10, 60, 70}, yardstick, 0.6),
		rateRow("falls short", "ceiling", []float64{50, 59, 900}, yardstick, 0.6),
	})
	if err == nil || err.Error() != "missed: falls short" || strings.Count(out.String(), "MISSED") != 1 {
		t.Fatalf("%v\n%s", err, &out)
	}
}

// The two measures have no target, so what can fail is the rig and its checks of the registry.
func TestBenchmarkRunsAndFindsWhatItSent(t *testing.T) {
	for _, program := range []string{"wrk", "redis-server"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program, err)
		}
	}
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".", "../cmd/usher").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	out, err := exec.Command(filepath.Join(dir, "bench"), "-usher", filepath.Join(dir, "usher"),
		"-rooms", "4000", "-runs", "1", "-duration", "1s", "-only", "^1 room a request, with seq$|keyed").CombinedOutput()
	if err != nil || strings.Count(string(out), "| ceiling ") != 2 {
		t.Fatalf("%v: %s", err, out)
	}
}
