//go:build linux

package hosting

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// H1
func TestBurstOfReservationsStartsNoMoreProcessesThanItFills(t *testing.T) {
	s := newStudio(t)
	fronts := []*frontEnd{s.frontEnd, s.startFrontEnd()}
	a, slow := s.startAgent(), s.newGate()
	s.deploy(api.DeploymentRequest{Command: slow.before(game()), Capacity: new(10)})

	var burst sync.WaitGroup
	seats, errs := make([]api.Reservation, 25), make([]error, 25)
	for i := range seats {
		burst.Go(func() {
			seats[i], errs[i] = fronts[i%2].admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{fmt.Sprint("p", i)}, Create: true})
		})
	}
	burst.Wait()
	must.Do(t, errors.Join(errs...))

	slow.open("all")
	for _, seat := range seats {
		s.join(s.connect(seat.Room.Name), seat.Tickets[0].Ticket)
	}
	await(s, "25 players", func() (api.Fleet, error) { return s.admin.Fleet(s.ctx, fleet) },
		func(f api.Fleet) bool { return f.Players == 25 && f.Held == 0 && f.Rooms == 3 })
	if all, shims := s.processes(""), a.shims(""); len(all) != 3 || len(shims) != 3 {
		t.Errorf("%d run, of the processes %s", len(shims), show(all))
	}
	a.awaitCount(3)
}

// H2
func TestLateCopyOfRoomThatWasPlacedElsewhereIsStopped(t *testing.T) {
	t.Parallel()
	for name, begun := range map[string]bool{"frozen before the order": false, "frozen before the bind": true} {
		t.Run(name, func(t *testing.T) {
			s := newStudio(t)
			other, late, slow := s.startAgent(), s.startAgent(), s.newGate()
			s.deploy(api.DeploymentRequest{Command: slow.before(game())})
			must.Do(t, s.admin.DrainMachine(s.ctx, other.id))
			if !begun {
				late.Freeze()
			}
			first := s.create("table")
			ticket := s.ticket("table", "ann")
			if begun {
				testenv.Eventually(t, "the first copy", func() bool { return len(late.servers(first.Instance)) > 0 })
				late.Freeze()
			}
			slow.open("all")
			must.Do(t, s.admin.UndrainMachine(s.ctx, other.id))
			s.set(api.FleetUpdate{StaleAfterMS: ms(4000)})
			s.awaitRoom("table", "another process", func(r api.Room) bool { return r.Instance != first.Instance && r.Instance != "" })
			s.set(api.FleetUpdate{StaleAfterMS: ms(never)})
			s.awaitStop(first.Instance, api.StopLost)
			room := s.connect("table")
			if p := s.process(room.Instance); p.Machine != other.id {
				t.Fatalf("the room is in %s", show(p))
			}
			ann := s.join(room, ticket)

			late.Thaw()
			late.awaitReports()
			late.awaitGone("")
			late.awaitCount(0)
			ann.ping()
			s.wantUntouched(room)
			if live := s.processes("live"); len(live) != 1 {
				t.Errorf("the live processes are %s", show(live))
			}
		})
	}
}

// H6
func TestProcessThatReportsPlayersIsActiveThoughNoBindIsSeen(t *testing.T) {
	const deadline = 5 * time.Second
	s := newStudio(t)
	a := s.startAgent()
	// It binds another port than the one that the agent watches.
	s.deploy(api.DeploymentRequest{Command: game("--port", "0"), StartTimeoutMS: ms(deadline.Milliseconds())})
	room := s.create("table")
	ticket := s.ticket("table", "ann")
	_, said, _ := strings.Cut(s.awaitLog(room.Instance, "listening on port"), "listening on port")
	s.awaitProcess(room.Instance, "the agent's first report", func(p api.Process) bool { return p.Port != 0 })
	// The deadline is judged on the agent's word, so it cannot pass while the player is on the way.
	a.Freeze()
	passed := time.After(deadline)
	room.Connect = api.Connect{Transport: "tcp", Host: "127.0.0.1"}
	_, err := fmt.Sscanf(said, "%d", &room.Connect.Port)
	must.Do(t, err)
	ann := s.join(room, ticket)
	s.awaitStatus("table", api.StatusActive)

	a.Thaw()
	<-passed
	a.awaitReports()
	s.wantUntouched(room)
	s.awaitConnected("table", "ann")
	ann.ping()
}

// H15
func TestPortThatWasFreedLongestAgoIsGivenOut(t *testing.T) {
	s := newStudio(t)
	var low int
	_, err := fmt.Sscanf(harness.ClaimPorts(s.t), "%d-", &low)
	must.Do(t, err)
	a := s.startAgent("--ports", fmt.Sprint(low, "-", low+2))
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), Transport: api.TransportUDP})
	first, second := s.open("first"), s.open("second")
	old := s.join(second, "ann")
	for _, room := range []api.Room{second, first} {
		must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, room.Name))
		s.awaitStop(room.Instance, api.StopEmpty)
	}
	old.await("bye")

	third := s.open("third")
	old.say("ping")
	if old.lines.Scan() || !errors.Is(old.lines.Err(), syscall.ECONNREFUSED) {
		t.Errorf("a packet of the old flow got %q, %v", old.lines.Text(), old.lines.Err())
	}
	a.restart()
	got := []int{third.Connect.Port, s.open("fourth").Connect.Port, s.open("fifth").Connect.Port}
	if want := []int{low + 2, second.Connect.Port, first.Connect.Port}; !slices.Equal(got, want) {
		t.Errorf("the ports are %v, want %v", got, want)
	}
}

func TestDrainedMachineGetsNoNewRooms(t *testing.T) {
	s := newStudio(t)
	drained := s.startAgent()
	// Its process has space, which a new room would take first.
	s.deploy(api.DeploymentRequest{Command: game(), RoomsPerProcess: new(4)})
	room, ann := s.enter(s.create("before").Name, "ann")

	s.cli("machines", "drain", drained.id)
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region})
	wantRefusal(t, err, api.ErrNoCapacity, "drain")
	other := s.startAgent()
	drained.restart()
	for i := range 4 {
		if p := s.process(s.open(fmt.Sprint("during-", i)).Instance); p.Machine != other.id {
			t.Fatalf("a new room is in %s", show(p))
		}
	}
	ann.ping()
	s.wantUntouched(room)

	s.cli("machines", "drain", "--undo", drained.id)
	drained.awaitReports()
	if after := s.open("after"); after.Instance != room.Instance {
		t.Errorf("after the drain, a new room is %s", show(after))
	}
}
