//go:build linux

package faults

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const floodedFleet = "flooded"

// flood sends beats to the first front end. Each changes all of its many rooms, which costs usher far
// more than the sender, so that one machine can offer more than it takes.
type flood struct {
	s     *studio
	beats [][]byte

	sent, taken, refused, open atomic.Int64
}

func (s *studio) newFlood() *flood {
	s.setWindows(floodedFleet, never)
	f := &flood{s: s}
	const servers, versions = 40, 7
	for n := range servers * versions {
		beat := api.Beat{Instance: fmt.Sprint("server-", n%servers)}
		for i := range 100 {
			name := fmt.Sprint(beat.Instance, "-", i)
			beat.Rooms = append(beat.Rooms, api.Report{Name: name, Capacity: 8 + n/servers, Players: []string{fmt.Sprint(name, "-", n)}})
		}
		body, err := json.Marshal(beat)
		must.Do(s.t, err)
		f.beats = append(f.beats, body)
	}
	return f
}

func (f *flood) beat() bool {
	r := beatOf(floodedFleet, "")
	r.body = f.beats[int(f.sent.Add(1))%len(f.beats)]
	a := f.s.send(0, r)
	switch {
	case a.ok():
		f.taken.Add(1)
	case a.status == 503 && a.retryAfter:
		f.refused.Add(1)
	case !f.s.t.Failed():
		f.s.t.Errorf("a beat was neither taken nor told when to come back: %s", a)
	}
	return a.ok()
}

// capacity returns the beats a second that are taken from senders who wait for each answer.
func (f *flood) capacity() float64 {
	senders := f.s.newCrew()
	defer senders.stop()
	for range 16 {
		senders.repeat(0, func(int) { f.beat() })
	}
	testenv.Eventually(f.s.t, "the rooms to be made", func() bool { return f.taken.Load() > 80 })
	began, before := time.Now(), f.taken.Load()
	time.Sleep(2 * time.Second)
	return float64(max(1, f.taken.Load()-before)) / time.Since(began).Seconds()
}

// pour sends by the clock, whatever the answers. It returns the beats a second that were sent and
// taken, and the front end's most resident memory meanwhile.
func (f *flood) pour(rate float64, length time.Duration, senders *sync.WaitGroup) (sent, taken, memory float64) {
	began, sentBefore, takenBefore := time.Now(), f.sent.Load(), f.taken.Load()
	for due := 0.0; time.Since(began) < length; time.Sleep(10 * time.Millisecond) {
		for ; due < time.Since(began).Seconds()*rate; due++ {
			if f.open.Load() < mostInFlight-200 {
				f.open.Add(1)
				senders.Go(func() {
					defer f.open.Add(-1)
					f.beat()
				})
			}
		}
		status, _ := os.ReadFile(proctree.Path(f.s.fronts[0].Cmd.Process.Pid, "status"))
		memory = max(memory, f.s.number(string(status), "VmRSS:")/1024)
	}
	seconds := time.Since(began).Seconds()
	return float64(f.sent.Load()-sentBefore) / seconds, float64(f.taken.Load()-takenBefore) / seconds, memory
}

// This row is never parallel: it takes all that the machine has.
func TestThreefoldLoadIsRefusedInBoundedMemoryAndLeavesNoBacklog(t *testing.T) {
	s := newStudio(t, testenv.Standalone(t).URL())
	f := s.newFlood()
	capacity := f.capacity()
	l := s.startLoad()
	stretch := 3 * time.Second
	if long() {
		stretch = 8 * time.Second
	}
	var senders sync.WaitGroup
	defer senders.Wait()

	// The queues fill first. A machine that was busy while the capacity was measured needs a higher rate.
	rate, filled := 3*capacity, 0.0
	for tries := 1; ; tries++ {
		before := f.refused.Load()
		sent, taken, memory := f.pour(rate, stretch, &senders)
		if filled = max(filled, memory); before > 0 && sent >= 2.9*taken {
			break
		} else if tries == 10 {
			t.Fatalf("there is no overload: %.0f beats a second were sent, and %.0f taken", sent, taken)
		}
		rate = max(rate, 3*taken)
	}
	answered := l.answered.Load()
	sent, taken, memory := f.pour(rate, 2*stretch, &senders)
	watch := startStopwatch()
	t.Logf("it takes %.0f beats of 100 rooms a second; of %.0f it took %.0f, in %.0f MB and then %.0f MB", capacity, sent, taken, filled, memory)
	// How full the queues get, and how soon they are worked off, depends on what else the machine does.
	// Only the long form has it to itself.
	if memory > 512 || long() && memory > filled*1.25+16 {
		t.Errorf("resident memory went from %.0f MB, with full queues, to %.0f MB", filled, memory)
	}
	if taken == 0 || l.answered.Load() == answered {
		t.Error("the flooded fleet, or the one beside it, was not served at all")
	}

	// It has recovered when all that was sent has its answer, and ten beats in a row are taken.
	senders.Wait()
	for inRow := 0; inRow < 10; inRow++ {
		if time.Since(watch.began) > patience {
			t.Fatal("it does not recover")
		} else if !f.beat() {
			inRow = -1
		}
	}
	if long() {
		watch.inTime(t, "recovery")
	}
	l.unanswered.Add(f.refused.Load())
	l.through(0, nil)
	l.holds("three times the load")
}
