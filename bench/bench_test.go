//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/loadtest/result"
)

func TestMedianBelowItsTargetIsAnError(t *testing.T) {
	yardstick := []float64{100, 100, 100}
	err := misses([]row{
		rateRow("holds", "ceiling", []float64{10, 60, 70}, yardstick, 0.6),
		rateRow("falls short", "ceiling", []float64{50, 59, 900}, yardstick, 0.6),
	})
	if err == nil || err.Error() != "missed: falls short" {
		t.Fatal(err)
	}
}

func TestOnlyWhatUsherAddsIsHeldToItsTarget(t *testing.T) {
	err := misses([]row{
		delayRow("slow game", "alone", []float64{590, 600, 900}, []float64{500, 500, 500}, 100),
		delayRow("slow start", "alone", []float64{10, 106, 107}, []float64{5, 5, 5}, 100),
		delayRow("warm", "", []float64{2, 10, 90}, nil, 10),
		delayRow("slow warm", "", []float64{2, 11, 11}, nil, 10),
		delayRow("only reported", "alone", []float64{900}, []float64{1}, 0),
		growthRow("as fast", "small", []float64{100}, []float64{129}, 1.3),
		growthRow("slower", "small", []float64{100}, []float64{131}, 1.3),
		costRow("level", "small", []float64{2, 3, 9}, []float64{2, 2, 2}),
		costRow("grows", "small", []float64{2, 3.1, 4}, []float64{2, 2, 2}),
	})
	if err == nil || err.Error() != "missed: slow start; slow warm; slower; grows" {
		t.Fatal(err)
	}
}

func TestRunsOfOneSeriesGetTheirOwnP99(t *testing.T) {
	calm := result.Sample{Count: 1000, Latency: result.Latency{P50: 1, P90: 2, P99: 5, P999: 40, Max: 900}}
	stalled := result.Sample{Count: 1000, Latency: result.Latency{P50: 300, P90: 500, P99: 600, P999: 600, Max: 600}}
	if got := p99s([]result.Sample{calm, calm, calm, stalled}, 2); !slices.Equal(got, []float64{5, 600}) {
		t.Fatal(got)
	}
}

var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "usher-bench-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

var buildOnce = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-o", programs, ".", "../cmd/usher", "../cmd/examplegame").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// build returns a small run of the measures that match, and a folder of programs that only it uses.
func build(t *testing.T, only string, flags ...string) (dir string, bench *exec.Cmd) {
	t.Helper()
	for _, program := range []string{"wrk", "redis-server"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program, err)
		}
	}
	dir = t.TempDir()
	for _, name := range []string{"bench", "usher", "examplegame"} {
		if err := cmp.Or(buildOnce(), os.Link(filepath.Join(programs, name), filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
	}
	return dir, exec.Command(filepath.Join(dir, "bench"), append([]string{
		"-usher", filepath.Join(dir, "usher"), "-game", filepath.Join(dir, "examplegame"), "-peer", "colyseus",
		"-rooms", "4000", "-processes", "1000", "-runs", "1", "-duration", "1s", "-hold", "1s", "-only", only,
	}, flags...)...)
}

// long marks a test that keeps two cores busy for a while.
func long(t *testing.T) {
	t.Helper()
	if os.Getenv("USHER_ALL_MEASURES") == "" {
		t.Skip("make test-bench runs it")
	}
	t.Parallel()
}

// expectRows runs the benchmark, and counts the rows that have each text. A busy machine may miss a target, but no measure may fail.
func expectRows(t *testing.T, bench *exec.Cmd, want map[string]int) {
	t.Helper()
	out, err := bench.CombinedOutput()
	if err != nil && !strings.Contains(string(out), "\nbench: missed: ") {
		t.Fatalf("%v: %s", err, out)
	}
	for text, rows := range want {
		if strings.Count(string(out), text) != rows {
			t.Errorf("%q is not in %d rows:\n%s", text, rows, out)
		}
	}
}

func TestBenchmarkRunsAndFindsWhatItSent(t *testing.T) {
	t.Parallel()
	_, bench := build(t, "^1 room a request, with seq$|keyed")
	expectRows(t, bench, map[string]int{"| ceiling ": 2})
}

func TestHathoraIsMeasuredWithItsLobbiesInPlace(t *testing.T) {
	long(t)
	_, bench := build(t, "Hathora", "-rooms", "1000")
	expectRows(t, bench, map[string]int{"| at most 1.5×": 2})
}

func TestColyseusHoldsTheSeatsThatAreCounted(t *testing.T) {
	t.Parallel()
	_, nodeErr := exec.LookPath("node")
	if _, err := os.Stat("colyseus/node_modules"); err != nil || nodeErr != nil {
		testenv.Missing(t, "Node with the packages of bench/colyseus", cmp.Or(nodeErr, err))
	}
	_, bench := build(t, "Colyseus with most", "-rooms", "1000")
	expectRows(t, bench, map[string]int{"| Reservations at 100 rooms, to Colyseus |": 1, " 0/s": 0})
}

func TestOtherSizesAndShapesAreMeasured(t *testing.T) {
	long(t)
	_, bench := build(t, "Cost of a beat|^memory|kept replies|rosters of 100$|^20 .*small fleets|Embedded store with most", "-rooms", "200")
	expectRows(t, bench, map[string]int{"| baseline ": 5, "| at most 1.3×": 1, "| ceiling ": 2, "| on Redis ": 2, "kept under an": 1, "2 fleets of 100": 1, " 0/s": 0})
}

func TestMemoryForAConnectionIsMeasured(t *testing.T) {
	long(t)
	_, bench := build(t, "Memory for a connection", "-rooms", "200")
	expectRows(t, bench, map[string]int{"| A front end's memory for a": 2})
}

func TestScheduledRowsComeFromUsherLoad(t *testing.T) {
	long(t)
	_, bench := build(t, "On a schedule", "-rooms", "200")
	expectRows(t, bench, map[string]int{"| p99 at most ": 1, "| with no other load ": 1, "| at most 0": 1, "| lag at first ": 1})
}

func TestCostsOfCPUAndOfGrowthAreMeasured(t *testing.T) {
	long(t)
	_, bench := build(t, "CPU for|Idle fleets|no room has|Draining|Removals", "-rooms", "400")
	expectRows(t, bench, map[string]int{"| at most 0.8×": 1, "| at most 5%": 2, "| at most 2×": 2, "| after none ": 1, " 0/s": 0})
}

func TestTeamsRangesAndKicksAreMeasured(t *testing.T) {
	long(t)
	_, bench := build(t, "Teams, ranges", "-rooms", "400")
	expectRows(t, bench, map[string]int{"| plain ": 3, "| at most 1.5×": 5, "| at most 50 ms": 1, " 0/s": 0})
}
