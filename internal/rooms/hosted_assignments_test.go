package rooms

import (
	"fmt"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func (f *farm) placements(room string) []api.RoomPlacement {
	f.t.Helper()
	placements, err := f.host.RoomPlacements(ctx, hostedArena, room)
	f.must(err)
	return placements
}

func (f *farm) placementsIn(process string) []api.RoomPlacement {
	f.t.Helper()
	placements, err := f.host.ProcessPlacements(ctx, hostedArena, process)
	f.must(err)
	return placements
}

func (f *farm) roomsOf(process string, present bool) (names []string) {
	f.t.Helper()
	rooms, err := f.host.RoomsOfProcess(ctx, hostedArena, process, present)
	f.must(err)
	for _, room := range rooms {
		names = append(names, room.Name)
	}
	return names
}

func (f *farm) clock() api.Time { return api.Time{Time: time.UnixMilli(f.now.Load()).UTC()} }

func (f *farm) suspendAndWake(name string) {
	f.t.Helper()
	f.must(f.host.SuspendRoom(ctx, hostedArena, name))
	f.run(time.Second)
	_, err := f.connection(name)
	f.must(err)
	f.settle()
}

func TestRoomKeepsItsLastPlacementsUntilItsNameIsReused(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		first, placed := f.openRoom("m"), f.clock()
		f.run(time.Second)
		left := f.clock()
		f.suspendAndWake("m")
		second := f.room("m")
		want := []api.RoomPlacement{
			{Room: "m", Session: first.Session, Process: first.Instance, PlacedAt: placed, LeftAt: &left},
			{Room: "m", Session: second.Session, Process: second.Instance, PlacedAt: f.clock()},
		}
		f.equal("the room's", f.placements("m"), want)
		f.equal("its processes'", append(f.placementsIn(first.Instance), f.placementsIn(second.Instance)...), want)
		f.equal("rooms", [][]string{f.roomsOf(first.Instance, true), f.roomsOf(first.Instance, false), f.roomsOf(second.Instance, true), f.roomsOf(second.Instance, false)},
			[][]string{nil, {"m"}, {"m"}, nil})

		for range 19 {
			f.suspendAndWake("m")
		}
		all := f.placements("m")
		f.equal("the last 20", []any{len(all), all[0].Session, all[19].Session}, []any{20, second.Session, f.room("m").Session})

		f.must(f.DeleteRoom(ctx, arena, "m"))
		f.equal("when it was destroyed", f.placements("m")[19].LeftAt, new(f.clock()))
		f.openRoom("m")
		f.equal("a new room of that name", []int{len(f.placements("m")), len(f.roomsOf(second.Instance, false))}, []int{1, 0})
		f.checkIndexes()
	})
}

func TestProcessKnowsAllItsPresentRoomsAndTheLastThatLeft(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{RoomsPerProcess: new(200)})
		var names []string
		for i := range 120 {
			names = append(names, fmt.Sprintf("m%03d", i))
			f.must(f.tryCreate(api.RoomRequest{Region: "eu", Name: names[i]}))
		}
		process := f.room("m000").Instance
		f.equal("present", f.roomsOf(process, true), names)
		for _, name := range names[:110] {
			f.must(f.DeleteRoom(ctx, arena, name))
		}
		f.equal("present and past", [][]string{f.roomsOf(process, true), f.roomsOf(process, false)}, [][]string{names[110:], names[10:110]})
		f.equal("one that the process has forgotten", f.placements("m000")[0].Process, process)
		f.checkIndexes()
		_, err := f.host.ProcessPlacements(ctx, hostedArena, "proc_none")
		f.refused(err, api.ErrNotFound)
		_, err = f.host.RoomPlacements(ctx, hostedArena, "none")
		f.refused(err, api.ErrRoomNotFound)
	})
}

func TestRoomThatReturnsWithItsMachineGoesOnWithItsPlacement(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		a := f.addAgent("box", "eu", 10)
		f.deploy(api.DeploymentRequest{})
		process, before := f.openRoom("m").Instance, f.placements("m")
		a.away = true
		f.run(lostAfter)
		f.equal("past, while it is lost", f.roomsOf(process, false), []string{"m"})
		a.away = false
		f.settle()
		f.equal("placements", [][]api.RoomPlacement{f.placements("m"), f.placementsIn(process)}, [][]api.RoomPlacement{before, before})
		f.equal("past", len(f.roomsOf(process, false)), 0)
	})
}
