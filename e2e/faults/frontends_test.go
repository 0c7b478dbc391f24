//go:build linux

package faults

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestFrontEndsAreKilledAndRestartedUnnoticed(t *testing.T) {
	parallel(t)
	redis := testenv.Standalone(t)
	links := []proxy{newProxy(t, redis.Addr), newProxy(t, redis.Addr)}
	s := newStudioOf(t, binary("usher"), "redis://"+links[0].Listen, "redis://"+links[1].Listen)
	balancer := newProxy(t, s.fronts[1].address)
	servers, match, _ := s.startRooms(balancer.Listen)
	l := s.startLoad()

	l.through(3, func(round int) {
		for i, f := range s.fronts {
			balancer.point(s.fronts[1-i].address)
			l.feels(func() { s.killMidRequest(i, links[i], fmt.Sprint("late-", round, "-", i)) })
			if i == 0 {
				time.Sleep(window + time.Second) // long enough for a room that depends on it to go stale
			}
			s.start(f)
			l.work()
		}
		for i, f := range s.fronts {
			balancer.point(s.fronts[1-i].address)
			f.Cmd.Process.Signal(syscall.SIGTERM)
			if _, code := f.Wait(); code != 0 {
				t.Errorf("a front end that was told to stop exited with %d", code)
			}
			s.start(f)
			l.work()
		}
	})

	servers.wantRooms()
	match.isKnown()
	for _, fleet := range []string{steadyFleet, hostedFleet} {
		s.wantNone(fleet, api.EventRoomStale, api.EventRoomRemoved, api.EventProcessStopped)
	}
	l.holds("front ends killed and restarted")
}

// killMidRequest kills a front end after Redis has made a reservation, and before the front end has
// heard so. The same request to the other one must give that reservation, and make no other.
func (s *studio) killMidRequest(front int, link proxy, name string) {
	const fleet = "interrupted"
	s.t.Helper()
	other := 1 - front
	s.setWindows(fleet, never)
	s.succeed(front, beatOf(fleet, "server", api.Report{Name: name, Capacity: 1}))
	r := reservationOf(fleet, api.ReservationRequest{Room: name, Players: []string{name}})
	r.idempotencyKey = name

	link.spoil("downstream", "latency", `{"latency": 700}`)
	first := make(chan answer, 1)
	go func() { first <- s.send(front, r) }()
	testenv.Eventually(s.t, "the seat to be held", func() bool {
		return decode[api.Room](s.send(other, onRoom("GET", fleet, name, ""))).Held == 1 || len(first) > 0
	})
	s.fronts[front].Kill()
	link.heal()
	if a := <-first; a.status != 0 {
		if !a.ok() && !a.unknown() {
			s.t.Fatalf("the reservation was refused: %s", a)
		}
		s.t.Log("the answer was quicker than the kill")
		s.start(s.fronts[front])
		s.killMidRequest(front, link, name+"-again") // the limit on a name's length ends this
		return
	}

	// A closed room gives no new seat, so a success can only be the first one's.
	s.succeed(other, onRoom("DELETE", fleet, name, ""))
	if seats := decode[api.Reservation](s.succeed(other, r)); len(seats.Tickets) != 1 || seats.Room.Held != 1 {
		s.t.Errorf("the retry gave %s", show(seats))
	}
}
