package rooms

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func creating(regions []string, players ...string) api.ReservationRequest {
	return api.ReservationRequest{Players: players, Regions: regions, Create: true}
}

// H1, with a pool that has no port to spare.
func TestBurstMakesOnlyTheRoomsThatItNeeds(t *testing.T) {
	eachFarm(t, func(t *testing.T, f *farm) {
		f.addAgent("box", "eu", 3)
		f.deploy(api.DeploymentRequest{Capacity: new(10)})
		fronts := []*world{f.world, f.secondFrontEnd(t)}
		atOnce(25, func(i int) {
			if err := fronts[i%2].tryReserve(creating(nil, fmt.Sprint("p", i))); err != nil {
				t.Error(err)
			}
		})
		f.settle()
		fleet, err := f.Fleet(ctx, arena)
		f.equal("processes, rooms and seats", []any{fleet.Processes, fleet.Rooms, fleet.Players, err}, []any{3, 3, 25, nil})
	})
}

func TestCreateTakesTheFirstRegionThatHasSpace(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("small", "eu", 1)
		f.addAgent("other", "us", 1)
		regions := []string{"mars", "eu", "us"}
		f.refused(f.tryReserve(creating(regions, "a")), api.ErrNoDeployment)
		f.deploy(api.DeploymentRequest{Capacity: new(2)})
		f.refused(f.tryReserve(creating(regions, "a", "b", "c")), api.ErrNoRoom, "party of 3")

		named := creating(regions, "a", "b")
		named.Room, named.Attributes = "code", map[string]string{"mode": "ctf"}
		room := f.reserve(named).Room
		f.equal("the first", []any{room.Name, room.Region, room.Attributes}, []any{"code", "eu", named.Attributes})
		named.Players = []string{"c"}
		f.refused(f.tryReserve(named), api.ErrRoomFull)
		second := f.reserve(creating(regions, "c")).Room
		f.equal("the second", second.Region, "us")

		f.pass(time.Second)
		f.refused(f.tryReserve(creating(regions[:2], "c", "d")), api.ErrNoCapacity, "no machine in region mars; there are machines in eu, us", "too few free ports (1 machine)")
		f.equal("a failed reservation keeps the earlier hold", f.seats(second.Name), [3]int{0, 1, 1})
		failed := f.processes("stopped")
		f.equal("the record", []any{len(failed), failed[0].Region, failed[0].Error}, []any{1, "mars", "there is no machine in region mars; there are machines in eu, us"})
		f.refused(f.tryReserve(creating([]string{"mars", "venus", "eu"}, "c", "d")), api.ErrNoCapacity, "there is no machine in region venus; no machine in region eu")
		for i := range 25 {
			f.refused(f.tryReserve(creating([]string{fmt.Sprint("typo-", i)}, "e")), api.ErrNoCapacity)
		}
		f.equal("such records in a minute", len(f.processes("stopped")), 20)
	})
}

func TestHoldsClockStartsWhenTheRoomIsReady(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 3, func(a *simAgent) { a.slow = true })
		f.deploy(api.DeploymentRequest{Capacity: new(4)})
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m", Config: []byte(`{"a":1}`)}))
		comes, stays := f.reserve(party("p1")), f.reserve(party("p2"))
		f.run(time.Minute)
		f.equal("while it starts", f.seats("m"), [3]int{0, 2, 2})
		f.serve(comes.Room, api.Report{})
		a.bind(comes.Room.Instance)
		f.run(5 * time.Second)
		for range 2 {
			f.serve(comes.Room, api.Report{})
			f.run(5 * time.Second)
		}
		admission, err := f.Admit(ctx, arena, "m", comes.Tickets[0].Ticket)
		f.equal("admitted", []any{admission, err}, []any{api.Admission{Player: "p1", Config: []byte(`{"a":1}`)}, nil})
		f.run(5 * time.Second)
		f.equal("a hold later", f.seats("m"), [3]int{1, 0, 3})
		f.refused(f.admit(stays), api.ErrTicketExpired)
	})
}

func TestSeatThatNobodyCanSeeStaysTaken(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 3)
		f.deploy(api.DeploymentRequest{Capacity: new(3), IdleTimeoutMS: ms(20 * time.Second)})
		first := f.reserve(creating(nil, "p1"))
		name, id := first.Room.Name, first.Room.Instance
		f.settle()
		f.reserve(party("p2", "p3"))
		f.must(f.admit(first))
		a.processes[id].Connections = 1
		f.run(2 * time.Minute)
		f.equal("long after", f.seats(name), [3]int{3, 0, 0})
		f.must(f.FreeSeat(ctx, arena, name, "p2"))

		// H10: the last player never comes. Their hold and then one idle time go by.
		a.processes[id].Connections = 0
		f.reserve(party("p4"))
		f.run(30 * time.Second)
		f.is(id, "running")
		f.run(5 * time.Second)
		f.equal("stopped", []any{f.fate(id), f.fate(name), f.seats(name)}, []any{"stopped idle", "suspended", [3]int{0, 0, 3}})
	})
}

func TestRoomWithUnseenPlayersIsNotEmpty(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 3)
		f.deploy(api.DeploymentRequest{})
		f.set(api.FleetUpdate{EmptyTimeoutMS: ms(10 * time.Second)})
		p := a.processes[f.openRoom("m").Instance]
		p.Connections = 1
		f.run(time.Minute)
		p.Connections = 0
		f.run(5 * time.Second)
		f.is("m", "active")
		f.run(5 * time.Second)
		f.is("m", "destroyed empty")
	})
}

// H9
func TestNoTicketPointsAtAStoppingProcess(t *testing.T) {
	eachFarm(t, func(t *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 3)
		f.deploy(api.DeploymentRequest{IdleTimeoutMS: ms(time.Second)})
		for range map[bool]int{true: 200, false: 20}[f.url != ""] {
			id := f.openRoom("m").Instance
			f.pass(time.Second)
			var err error
			atOnce(2, func(i int) {
				if i == 0 {
					a.report()
				} else {
					err = f.tryReserve(party("p1"))
				}
			})
			if fate := f.fate(id); (err == nil) != (fate == "running") {
				t.Fatalf("the reservation got %v, and the process is %s", err, fate)
			}
			f.must(f.DeleteRoom(ctx, arena, "m"))
		}
	})
}

func TestSearchFindsOnlyTheVersionAskedFor(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 9)
		f.beat(api.Report{Name: "external", Capacity: 20})
		f.deploy(api.DeploymentRequest{})
		f.openRoom("one")
		f.deploy(api.DeploymentRequest{Activate: "now"})
		f.openRoom("two")
		f.equal("by version", []string{f.free(anyRoom), f.free(api.FreeRoomsQuery{Version: 1}), f.free(api.FreeRoomsQuery{Version: 2})}, []string{"two external", "one", "two external"})
		old := party("p1")
		old.Version = 1
		f.equal("reserved", []string{f.reserve(old).Room.Name, f.reserve(party("p2")).Room.Name}, []string{"one", "two"})

		_, err := f.host.Activate(ctx, hostedArena, 1)
		f.must(err)
		f.equal("after a rollback", f.free(anyRoom), "one external")
		f.must(failure(f.DrainFleet(ctx, arena, api.FleetDrain{Version: 1})))
		f.equal("drained by version", []string{f.free(anyRoom), f.free(api.FreeRoomsQuery{Version: 2})}, []string{"external", "two"})
		f.refused(f.tryCreate(api.RoomRequest{Region: "eu"}), api.ErrNoCapacity, "drain")
	})
}

func TestRemovedPlayerCannotFollowThePartyThatWakesARoom(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{IdleTimeoutMS: new(int64(0))})
		f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: "m", Capacity: new(3)}))
		f.run(5 * time.Second)
		f.must(f.RemovePlayer(ctx, arena, "m", "cheat"))
		f.must(f.host.SuspendRoom(ctx, hostedArena, "m"))
		f.settle()
		f.is("m", "suspended")

		// The removed player is second in every call.
		second := []any{
			store.OperationIfKeyed(f.store, reserveScript, ""), strings.Repeat("a", reservationIDSize),
			record.List([]string{"cheat"}), strings.Repeat("b", secretSize), "", record.Fields("m", "", "", "", "", "", "1", ""),
		}
		var answer error
		f.reservations = store.NewBatcher(f.store, seatLimits, func(ctx context.Context, fleet store.Fleet, jobs []*seatJob) error {
			replies, err := reserveScript.Run(ctx, f.store, fleet, append(jobs[0].args, second...)...)
			if err == nil {
				var other store.List
				err = replies.Scan(&jobs[0].reply, &other)
				_, answer = other.Outcome()
			}
			return err
		})
		f.reserve(inRoom("m", "friend"))
		f.refused(answer, api.ErrRemovedFromRoom)
		f.equal("held", f.room("m").Held, 1)
	})
}
