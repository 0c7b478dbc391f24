//go:build linux

package hosting

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// H9
func TestReservationThatRacesAnIdleStopGetsALiveProcess(t *testing.T) {
	const tables, rounds, idle = 8, 25, 200 * time.Millisecond
	s := newStudio(t)
	s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game(), IdleTimeoutMS: ms(idle.Milliseconds())})

	var races sync.WaitGroup
	var kept, woken atomic.Int32
	for i := range tables {
		races.Go(func() {
			t.Run(fmt.Sprint("table-", i), func(t *testing.T) {
				table := &studio{frontEnd: s.frontEnd, t: t, ctx: s.ctx}
				// Each player has a name of their own, since a reservation gives up a player's other holds.
				who, pause := fmt.Sprint("p", i), idle
				room, p := table.enterLiveProcess(table.create(fmt.Sprint("table-", i)).Name, who)
				// The pause closes in on the moment of the stop, wherever this machine's speed puts that.
				for round := range rounds {
					table.awaitConnected(room.Name, who)
					p.say("quit")
					time.Sleep(pause + rand.N(pause/20))
					who = fmt.Sprint("p", i, "-", round)
					before := room.Instance
					if room, p = table.enterLiveProcess(room.Name, who); room.Instance == before {
						kept.Add(1)
						pause += pause / 8
					} else {
						woken.Add(1)
						pause -= pause / 8
					}
				}
			})
		})
	}
	races.Wait()
	if t.Logf("the reservation won %d races, and the stop %d", kept.Load(), woken.Load()); kept.Load() == 0 || woken.Load() == 0 {
		t.Error("that is no race")
	}
}

// enterLiveProcess fails unless the process that a reservation names takes its player.
func (s *studio) enterLiveProcess(name, who string) (api.Room, *player) {
	s.t.Helper()
	seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Room: name, Players: []string{who}})
	must.Do(s.t, err)
	room := s.connect(name)
	// A woken room has no process until the old one has let go.
	if seats.Room.Instance != "" {
		s.wantUntouched(seats.Room)
	}
	return room, s.join(room, seats.Tickets[0].Ticket)
}

// H10
func TestSeatThatNobodyTakesDoesNotKeepAProcess(t *testing.T) {
	withAndWithoutSDK(t, func(t *testing.T, flags ...string) {
		const hold = 2 * time.Second
		s := newStudio(t)
		s.startAgent()
		s.set(api.FleetUpdate{HoldMS: ms(hold.Milliseconds())})
		s.deploy(api.DeploymentRequest{Command: game(flags...), IdleTimeoutMS: ms(500)})
		seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{"ann"}, Create: true})
		must.Do(t, err)

		p := s.awaitStop(seats.Room.Instance, api.StopIdle)
		if lived := p.StoppedAt.Sub(p.StartedAt.Time); lived < hold {
			t.Errorf("it stopped after %v, while the seat was held", lived)
		}
		if room := s.room(seats.Room.Name); room.Status != api.StatusSuspended || room.Players+room.Held > 0 {
			t.Errorf("the room is %s", show(room))
		}
	})
}

// H11
func TestUDPPacketsAloneKeepAProcessUntilTheyEnd(t *testing.T) {
	const idle = 2500 * time.Millisecond
	s := newStudio(t)
	s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), Transport: api.TransportUDP, IdleTimeoutMS: ms(idle.Milliseconds())})
	room, ann := s.enter(s.create("table").Name, "ann")
	// From here on, only the packets keep the process.
	must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))

	var last time.Time
	for began := time.Now(); last.Sub(began) < 3*idle; time.Sleep(100 * time.Millisecond) {
		last = time.Now()
		ann.ping()
	}
	s.wantUntouched(room)

	p := s.awaitStop(room.Instance, api.StopIdle)
	// The two times are rounded to milliseconds on their way.
	if quiet := p.StoppedAt.Sub(last); quiet < idle-10*time.Millisecond {
		t.Errorf("it stopped %v after the last packet", quiet)
	}
	s.awaitStatus("table", api.StatusSuspended)
}
