//go:build linux

package faults

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRedisOfTheLastReleaseIsUpgradedUnderLoadWithNoSeatLost(t *testing.T) {
	if !long() {
		t.Skip("it builds the last release, so only make faults runs it")
	}
	const fleet, servers, size, capacity, callers = "upgraded", 1000, 20, 2, 8
	redis := testenv.Standalone(t)
	s := newStudioOf(t, harness.BuildReleased(t), "redis://"+redis.Addr, "redis://"+redis.Addr)
	// The last release knows no lost_after_ms, which setWindows sends.
	must.Get(s.admin.UpdateFleet(s.ctx, fleet, api.FleetUpdate{
		BeatIntervalMS: ms(beatInterval), StaleAfterMS: ms(never), RemoveAfterMS: ms(never), HoldMS: ms(never), AdmitMS: ms(never),
	}))
	nameOf := func(room int) string { return fmt.Sprint("m", room) }
	beat := func(server int) {
		reports := make([]api.Report, size)
		for i := range reports {
			reports[i] = api.Report{Name: nameOf(server*size + i), Capacity: capacity, Players: []string{}, Attributes: map[string]string{"level": fmt.Sprint(i%2, ".0")}}
		}
		if reply := decode[api.BeatReply](s.succeed(server, beatOf(fleet, fmt.Sprint("server-", server), reports...))); len(reply.Errors) > 0 {
			t.Errorf("a beat was refused: %s", show(reply))
		}
	}
	for server := range servers {
		beat(server)
	}
	s.succeed(0, onRoom("DELETE", fleet, nameOf(0), "/players/cheat"))

	var asked atomic.Int64
	var given sync.Map
	// reserve reports whether there was a seat. Half the parties name an attribute.
	reserve := func(anyRoom bool) bool {
		n := int(asked.Add(1))
		party := api.ReservationRequest{Players: []string{fmt.Sprint("p", n)}}
		if !anyRoom && n%2 == 0 {
			party.Attributes = map[string]string{"level": fmt.Sprint(n/2%2, ".0")}
		}
		r := reservationOf(fleet, party)
		r.idempotencyKey = party.Players[0]
		a, _ := s.insist(n, r)
		if a.ok() {
			given.Store(n, decode[api.Reservation](a))
		} else if !anyRoom || a.code() != api.ErrNoRoom {
			t.Errorf("reservation %d: %s", n, a)
		}
		return a.ok()
	}
	load := s.newCrew()
	load.repeat(time.Millisecond, func(n int) { beat(n % servers) })
	for range callers {
		load.repeat(2*time.Millisecond, func(int) {
			if asked.Load() < servers*size {
				reserve(false)
			}
		})
	}
	reach := func(count int64) {
		testenv.Eventually(t, fmt.Sprint(count, " reservations"), func() bool { return asked.Load() >= count })
	}
	reach(3000)
	for _, f := range s.fronts {
		f.Kill()
		f.command[0] = binary("usher")
		s.start(f)
	}
	reach(asked.Load() + 3000)
	load.stop()

	if a := s.send(0, reservationOf(fleet, api.ReservationRequest{Room: nameOf(0), Players: []string{"cheat"}})); a.code() != api.ErrRemovedFromRoom {
		t.Errorf("a player who was removed before the upgrade got %s", a)
	}
	var rest sync.WaitGroup
	for range callers {
		rest.Go(func() {
			for reserve(true) && !t.Failed() {
				continue
			}
		})
	}
	rest.Wait()
	seats := map[string]int{}
	for n, value := range given.Range {
		seat := value.(api.Reservation)
		if seats[seat.Room.Name]++; n.(int) <= 6000 {
			must.Get(s.admin.Admit(s.ctx, fleet, seat.Room.Name, seat.Tickets[0].Ticket))
		}
	}
	for room := range servers * size {
		if seats[nameOf(room)] != capacity {
			t.Fatalf("%s has %d seats, and %d were given", nameOf(room), capacity, seats[nameOf(room)])
		}
	}
	s.wantNone(fleet, api.EventRoomStale, api.EventRoomRemoved)
}
