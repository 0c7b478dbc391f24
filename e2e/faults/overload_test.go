//go:build linux

package faults

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	floodedFleet = "flooded"
	// floodServers have more rooms between them than a fleet's queue holds.
	floodServers, roomsPerServer = 1200, 100

	// A proxy holds back each of Redis's replies by roundTrip. A fleet has three calls under way, each with
	// room for one such beat, so the proxy decides how much usher takes, and a faster machine takes no more.
	roundTrip         = 100 * time.Millisecond
	beatsPerRoundTrip = 3
)

// flood is game servers that beat to the first front end, and change all of their rooms each time.
type flood struct {
	*crew
	s              *studio
	taken, refused atomic.Int64
}

func (s *studio) startFlood() *flood {
	f := &flood{crew: s.newCrew(), s: s}
	for server := range floodServers {
		// The pause is what Retry-After asks for.
		f.repeat(time.Second, func(n int) { f.beat(server, n) })
	}
	return f
}

func (f *flood) beat(server, n int) answer {
	instance, rooms := fmt.Sprint("server-", server), make([]api.Report, roomsPerServer)
	for i := range rooms {
		name := fmt.Sprint(instance, "-", i)
		rooms[i] = api.Report{Name: name, Capacity: 8 + n, Players: []string{name}}
	}
	a := f.s.send(0, beatOf(floodedFleet, instance, rooms...))
	switch {
	case a.ok():
		f.taken.Add(1)
	case a.status == 503 && a.retryAfter:
		f.refused.Add(1)
	case !f.s.t.Failed():
		f.s.t.Errorf("a beat was neither taken nor told when to come back: %s", a)
	}
	return a
}

// peakMemory waits until each server has been refused so many more times on average. It returns the
// front end's most resident memory meanwhile, in MB.
func (f *flood) peakMemory(refusals int) (peak float64) {
	for range refusals {
		enough := f.refused.Load() + floodServers
		testenv.Eventually(f.s.t, "beats to be refused", func() bool {
			status, err := os.ReadFile(proctree.Path(f.s.fronts[0].Cmd.Process.Pid, "status"))
			must.Do(f.s.t, err)
			peak = max(peak, f.s.number(string(status), "VmRSS:")/1024)
			return f.refused.Load() >= enough
		})
	}
	return peak
}

// This row is never parallel, since its flood would take the processor from the others.
func TestThreefoldLoadIsRefusedInBoundedMemoryAndLeavesNoBacklog(t *testing.T) {
	redis := testenv.Standalone(t)
	link := newProxy(t, redis.Addr)
	s := newStudioOf(t, binary("usher"), "redis://"+link.Listen, redis.URL())
	s.setWindows(floodedFleet, never)
	l := s.startLoad()
	link.spoil("downstream", "latency", fmt.Sprintf(`{"latency": %d}`, roundTrip.Milliseconds()))
	f := s.startFlood()

	stretch := 1
	if long() {
		stretch = 4
	}
	filled := f.peakMemory(stretch)
	before := f.taken.Load()
	later := f.peakMemory(2 * stretch)
	// Only the long form runs until the heap has settled.
	if later > 512 || long() && later > filled*1.25+16 {
		t.Errorf("resident memory went from %.0f MB, with full queues, to %.0f MB", filled, later)
	}
	testenv.Eventually(t, "the flooded fleet to be served", func() bool { return f.taken.Load() > before })
	testenv.Eventually(t, "another fleet to be served by the same front end", func() bool {
		return s.send(0, beatOf("beside", "server", api.Report{Name: "room", Capacity: 1})).ok()
	})
	if taken, refused := f.taken.Load(), f.refused.Load(); refused < 2*taken {
		t.Fatalf("that is not three times the load: %d beats were taken, and %d refused", taken, refused)
	}

	// The backlog is what usher still takes once no server sends. The proxy turns that into a time.
	before = f.taken.Load()
	f.stop()
	backlog := f.taken.Load() - before
	t.Logf("%d beats were taken and %d refused, in %.0f MB and then %.0f MB; the backlog was %d", f.taken.Load(), f.refused.Load(), filled, later, backlog)
	if most := beatsPerRoundTrip * int64(promised/roundTrip); backlog > most {
		t.Errorf("it worked off a backlog of %d beats, and %s are enough for %d", backlog, promised, most)
	}
	link.heal()
	for server := range 10 {
		if a := f.beat(server, 0); !a.ok() {
			t.Errorf("a beat after the flood got %s", a)
		}
	}

	l.unanswered.Add(f.refused.Load())
	l.through(0, nil)
	l.holds("three times the load")
}
