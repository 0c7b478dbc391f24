//go:build linux

package faults

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// sharers is the number of rows that share the long form's operations. The others add a few.
const sharers = 7

// load plays room after room through both front ends, makes and revokes keys, and records what it is told.
type load struct {
	*crew
	s     *studio
	pause time.Duration

	answered, unanswered atomic.Int64

	mu        sync.Mutex
	histories []*history
	// keys has the name of each key that was made, and whether it should still be there.
	keys map[string]bool
}

func (s *studio) startLoad() *load {
	s.t.Helper()
	s.setWindows(seatsFleet, never)
	l := &load{crew: s.newCrew(), s: s, pause: 15 * time.Millisecond, keys: map[string]bool{}}
	rooms := 2
	if long() {
		rooms, l.pause = 16, 0
	}
	for i := range rooms {
		l.repeat(0, func(n int) {
			h := &history{l: l, name: fmt.Sprint("room-", n*rooms+i), hasTeams: (n+i)%2 == 1}
			if h.open() {
				h.play(uint64(n*rooms + i))
				l.mu.Lock()
				defer l.mu.Unlock()
				l.histories = append(l.histories, h)
			}
		})
	}
	l.repeat(50*time.Millisecond, l.makeKey)
	l.work()
	return l
}

func (l *load) insist(front int, r request) (answer, int) {
	return l.s.insist(front, r, &l.unanswered)
}

func (l *load) makeKey(n int) {
	name := fmt.Sprint("key-", n)
	made, _ := l.insist(n, request{method: "POST", path: "/v1/keys", body: api.KeyRequest{Name: name, Role: api.RoleViewer}, idempotencyKey: name})
	if l.keys[name] = n%3 > 0; !made.ok() {
		l.s.t.Errorf("making %s: %s", name, made)
	} else if !l.keys[name] {
		if revoked, vain := l.insist(n+1, request{method: "DELETE", path: "/v1/keys/" + decode[api.Key](made).ID}); !revoked.ok() && vain == 0 {
			l.s.t.Errorf("revoking %s: %s", name, revoked)
		}
	}
}

// work returns once some more operations have been answered.
func (l *load) work() {
	l.s.t.Helper()
	enough := l.answered.Load() + 300 + int64(wanted/100)
	testenv.Eventually(l.s.t, "the load to go on", func() bool { return l.answered.Load() >= enough })
}

// through brings about a fault between stretches of work: once in the short form, and in the long one
// until this row has its share of the operations, or has done so most times.
func (l *load) through(most int, fault func(round int)) {
	l.s.t.Helper()
	for round := 0; round == 0 || l.answered.Load() < int64(wanted/sharers) && !l.s.t.Failed(); round++ {
		if round < most {
			fault(round)
		}
		l.work()
	}
}

// feels runs a fault, and fails unless it left requests unanswered.
func (l *load) feels(fault func()) {
	l.s.t.Helper()
	before := l.unanswered.Load()
	fault()
	testenv.Eventually(l.s.t, "a request to fail", func() bool { return l.unanswered.Load() > before })
}

// finish ends the load and judges all that it recorded.
func (l *load) finish() (total counts, complaints []string) {
	l.s.t.Helper()
	l.stop()
	var all errgroup.Group
	all.SetLimit(16)
	for _, h := range l.histories {
		all.Go(func() error {
			c, complaint := h.check()
			l.mu.Lock()
			defer l.mu.Unlock()
			if total.add(c); complaint != "" {
				complaints = append(complaints, complaint)
			}
			return nil
		})
	}
	all.Wait()

	copies := map[string]int{}
	for _, key := range decode[api.KeyList](l.s.succeed(0, request{method: "GET", path: "/v1/keys"})).Keys {
		copies[key.Name]++
	}
	for name, kept := range l.keys {
		if kept != (copies[name] > 0) {
			total.lost++
			complaints = append(complaints, fmt.Sprintf("%s is there %d times; it was revoked: %t", name, copies[name], !kept))
		}
	}
	// In this load, nothing that makes an event happens twice to one room and player.
	for _, e := range l.s.events(seatsFleet) {
		copies[fmt.Sprint("the event ", e.Type, " ", e.Room, " ", e.Player)]++
	}
	for what, n := range copies {
		if n > 1 {
			total.doneTwice++
			complaints = append(complaints, fmt.Sprintf("%s is there %d times", what, n))
		}
	}
	total.unanswered = int(l.unanswered.Load())
	return total, complaints
}

// holds fails the test for anything that finish finds, and adds the row to the table.
func (l *load) holds(row string) {
	l.s.t.Helper()
	total, complaints := l.finish()
	report(l.s.t, row, total)
	for _, complaint := range complaints[:min(2, len(complaints))] {
		l.s.t.Error(complaint)
	}
}
