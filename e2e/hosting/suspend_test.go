//go:build linux

package hosting

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestLookingAtSuspendedRoomDoesNotWakeIt(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game()})
	room := s.open("table")
	s.cli("rooms", "suspend", room.ID)
	s.awaitStop(room.Instance, api.StopEmpty)

	await(s, "the room in the list", func() (api.RoomPage, error) {
		return s.admin.RoomPage(s.ctx, api.RoomsQuery{Status: api.StatusSuspended})
	}, func(page api.RoomPage) bool { return len(page.Rooms) == 1 && page.Rooms[0].ID == room.ID })
	if shown := s.cli("rooms", "show", room.ID); !strings.Contains(shown, "suspended") {
		t.Errorf("the room is shown as:\n%s", shown)
	}
	s.cli("rooms", "list")
	s.cli("logs", fleet+"/"+room.Instance)
	if free, err := s.admin.FreeRooms(s.ctx, fleet, api.FreeRoomsQuery{}); err != nil || len(free) > 0 {
		t.Errorf("on offer: %s, %v", show(free), err)
	}
	_, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{"ann"}})
	wantRefusal(t, err, api.ErrNoRoom, "")

	a.awaitReports()
	if now, all := s.room("table"), s.processes(""); now.Status != api.StatusSuspended || len(all) != 1 {
		t.Errorf("the room is %s, and the processes %s", show(now), show(all))
	}
}

func TestRoomIsSuspendedAndWokenBesideOthersInItsProcess(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	// The wake can come only from the server's confirmation, and not from the end of the grace.
	s.deploy(api.DeploymentRequest{Command: game(), RoomsPerProcess: new(3), StopGraceMS: ms(never)})
	neighbour, bob := s.enter(s.create("neighbour").Name, "bob")
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Name: "table", Config: json.RawMessage(`[7]`), Capacity: new(3)})
	must.Do(t, err)
	room, ann := s.enter("table", "ann")
	if room.Instance != neighbour.Instance {
		t.Fatalf("the rooms are in %s and %s", room.Instance, neighbour.Instance)
	}
	unused := s.ticket("table", "cy")
	must.Do(t, s.admin.RemovePlayer(s.ctx, fleet, "table", "mallory"))

	must.Do(t, s.admin.SuspendRoom(s.ctx, fleet, "table"))
	ann.await("bye suspended")
	s.awaitStatus("table", api.StatusSuspended)
	bob.ping()

	woken, ann := s.enter("table", "ann")
	if woken.Instance != room.Instance || woken.Session == room.Session || woken.Capacity != 3 {
		t.Errorf("the room was %s\nand is %s", show(room), show(woken))
	}
	if log := s.awaitLog(room.Instance, "is suspended"); strings.Count(log, `room "table" opened with config "[7]"`) != 2 {
		t.Errorf("the server says:\n%s", log)
	}
	late := s.dial(woken)
	late.say("join", unused, "table")
	if answer := late.await("welcome", "refused"); !strings.HasPrefix(answer, "refused ticket_") {
		t.Errorf("a ticket from before got %q", answer)
	}
	_, err = s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Room: "table", Players: []string{"mallory"}})
	wantRefusal(t, err, api.ErrRemovedFromRoom, "")
	ann.win()
	s.awaitEnd("table", "ended")
	bob.ping()
	s.wantUntouched(neighbour)
}
