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

func TestOnlyWhatUsherAddsIsHeldToItsTarget(t *testing.T) {
	var out strings.Builder
	err := printTable(&out, []row{
		delayRow("slow game", "alone", []float64{590, 600, 900}, []float64{500, 500, 500}, 100),
		delayRow("slow start", "alone", []float64{10, 106, 107}, []float64{5, 5, 5}, 100),
		delayRow("warm", "", []float64{2, 10, 90}, nil, 10),
		delayRow("slow warm", "", []float64{2, 11, 11}, nil, 10),
		delayRow("only reported", "alone", []float64{900}, []float64{1}, 0),
		costRow("level", "small", []float64{2, 3, 9}, []float64{2, 2, 2}),
		costRow("grows", "small", []float64{2, 3.1, 4}, []float64{2, 2, 2}),
	})
	if err == nil || err.Error() != "missed: slow start; slow warm; grows" {
		t.Fatalf("%v\n%s", err, &out)
	}
}

// build makes the programs, and returns their folder and a small run of the measures that match.
func build(t *testing.T, only string) (dir string, bench *exec.Cmd) {
	t.Helper()
	for _, program := range []string{"wrk", "redis-server"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program, err)
		}
	}
	dir = t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".", "../cmd/usher", "../cmd/examplegame").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir, exec.Command(filepath.Join(dir, "bench"), "-usher", filepath.Join(dir, "usher"), "-game", filepath.Join(dir, "examplegame"),
		"-rooms", "4000", "-processes", "1000", "-runs", "1", "-duration", "1s", "-only", only)
}

// The two measures have no target, so what can fail is the rig and its checks of the registry.
func TestBenchmarkRunsAndFindsWhatItSent(t *testing.T) {
	_, bench := build(t, "^1 room a request, with seq$|keyed")
	out, err := bench.CombinedOutput()
	if err != nil || strings.Count(string(out), "| ceiling ") != 2 {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestHathoraIsMeasuredWithItsLobbiesInPlace(t *testing.T) {
	t.Parallel()
	_, bench := build(t, "Hathora")
	out, err := bench.CombinedOutput()
	// A busy machine may miss a target.
	if err != nil && !strings.Contains(string(out), "\nbench: missed: ") || strings.Count(string(out), "| at most 1.5×") != 2 {
		t.Fatalf("%v: %s", err, out)
	}
}
