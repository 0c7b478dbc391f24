//go:build unix

package e2e

import (
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func TestMatchmakerRunsFiveAgainstFive(t *testing.T) {
	s := newStudio(t)
	// Only a command that comes at once can arrive within the test.
	must.Get(s.admin.UpdateFleet(t.Context(), fleet, api.FleetUpdate{BeatIntervalMS: new(int64(500_000))}))
	server := must.Get(gameserver.New(gameserver.Options{
		URL: s.url, Key: adminKey, Fleet: fleet, Instance: "pod", OnKick: (*gameserver.Room).RemovePlayer,
	}))
	t.Cleanup(func() { server.Close(t.Context()) })
	teams, rooms := map[string]api.Team{"red": {Capacity: 5}, "blue": {Capacity: 5}, "watch": {Capacity: 1, Spectators: true}}, map[string]*gameserver.Room{}
	for name, mmr := range map[string]string{"pros": "2000", room: "1300"} {
		rooms[name] = must.Get(server.AddRoom(gameserver.RoomOptions{Name: name, Teams: teams, Attributes: map[string]string{"mmr": mmr}}))
	}
	s.awaitRoom("the rooms", func(r api.Room) bool { return r.InstanceRooms == 2 })
	match := rooms[room]
	enter := func(path, body string) string {
		var got struct {
			Room, Team, Code string
			Tickets          []api.Ticket
		}
		s.ask("POST", path, body, &got)
		for _, ticket := range got.Tickets {
			admission := must.Get(rooms[got.Room].Admit(t.Context(), ticket.Ticket))
			if admission.Team != got.Team || (admission.Data == nil) != (path == "/watch") {
				t.Errorf("%s was admitted as %+v", body, admission)
			}
			rooms[got.Room].AddPlayer(admission.Player)
		}
		return got.Code + got.Room + " " + got.Team
	}
	expect := func(path, body, want string) {
		t.Helper()
		if got := enter(path, body); got != want {
			t.Fatalf("%s got %q, want %q", body, got, want)
		}
	}

	expect("/ranked", `{"party":{"a":1300,"b":1320,"c":1280}}`, "table blue")
	expect("/ranked", `{"party":{"d":1450,"e":1450,"f":1450}}`, "table red")
	expect("/ranked", `{"party":{"g":1300,"h":1300,"i":1300}}`, "no_room ")
	expect("/ranked", `{"party":{"g":1700}}`, "pros blue")
	expect("/ranked", `{"party":{"g":1300}}`, "player_in_match ")
	expect("/ranked", `{"party":{"h":1300,"i":1300}}`, "table blue")
	expect("/ranked", `{"party":{"j":1000,"k":1000}}`, "table red")
	match.SetPhase(api.PhaseSelfClosed)
	s.awaitRoom("the start", func(r api.Room) bool { return r.Placement == api.PlacementSelfClosed && r.Players == 10 })
	expect("/watch", `{"player":"fan","room":"table"}`, "table watch")
	expect("/watch", `{"player":"late","room":"table"}`, "room_full ")

	s.awaitRoom("the spectator", func(r api.Room) bool {
		return len(r.Roster) == 11 && r.Roster[10].Seat == api.SeatConnected && r.Players == 10
	})
	must.Do(t, s.admin.KickPlayer(t.Context(), fleet, room, "e"))
	s.awaitRoom("the gap", func(r api.Room) bool { return r.Teams["red"].Free == 1 })
	testenv.Eventually(t, "the backfill", func() bool { return enter("/ranked", `{"party":{"sub":1290}}`) == "table red" })
	expect("/ranked", `{"party":{"late":1290}}`, "no_room ")
}
