package client_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// connect returns an admin's client of a real server, whose fleet "arena" has these rooms.
func connect(t *testing.T, rooms ...api.Report) *client.Client {
	url, key, stop := startUsher()
	t.Cleanup(stop)
	c := must.Get(client.New(client.Options{URL: url + "/", Key: key, Env: "test"}))
	if reply := must.Get(c.Beat(t.Context(), "arena", api.Beat{Instance: "pod 1", Region: "eu", Rooms: rooms})); len(reply.Errors) > 0 {
		t.Fatal(reply.Errors)
	}
	return c
}

func all[T any](items iter.Seq2[T, error]) (list []T) {
	for item, err := range items {
		list = append(list, must.Get(item, err))
	}
	return list
}

func expect(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestRoomsYieldsEveryPageOfWhatMatchesEachTimeItIsRanged(t *testing.T) {
	var reports []api.Report
	for i := range 10 {
		reports = append(reports, api.Report{Name: fmt.Sprint("m", i), Capacity: 4, Attributes: map[string]string{"mode": fmt.Sprint("a&b=", i%2)}})
	}
	c, mode := connect(t, reports...), map[string]string{"mode": "a&b=1"}
	rooms := c.Rooms(t.Context(), api.RoomsQuery{
		Fleet: "arena", Region: "eu", Instance: "pod 1", Hosting: api.HostingExternal, Status: api.StatusActive, Placement: api.PlacementOpen,
		Heartbeat: api.HeartbeatFresh, MinFree: 4, Search: "M", Attributes: mode, Sort: "name", Order: "desc", Limit: 2,
	})
	for range 2 {
		if got := all(rooms); len(got) != 5 || got[0].Name != "m9" || got[4].Name != "m1" {
			t.Fatal(got)
		}
	}
	if free := must.Get(c.FreeRooms(t.Context(), "arena", api.FreeRoomsQuery{Region: "eu", MinFree: 1, Attributes: mode, Limit: 3})); len(free) != 3 {
		t.Fatal(free)
	}
	if summary := must.Get(c.Summary(t.Context(), "arena")); summary.Rooms != 10 {
		t.Fatal(summary)
	}
	for _, err := range c.Rooms(t.Context(), api.RoomsQuery{Sort: "colour"}) {
		expect(t, err, api.ErrInvalidRequest)
	}
}

func TestFleetsAndKeysAreMadeListedAndDeleted(t *testing.T) {
	c, ctx := connect(t, api.Report{Name: "m", Capacity: 1}), t.Context()
	expect(t, errors.Join(c.Health(ctx), c.Ready(ctx)), nil)
	must.Get(c.UpdateFleet(ctx, "spare", api.FleetUpdate{MaxRooms: new(int64(7))}))
	if fleet, envs := must.Get(c.Fleet(ctx, "spare")), must.Get(c.Envs(ctx)); fleet.MaxRooms != 7 || envs[0].Name != "test" || envs[0].Fleets != 2 {
		t.Fatal(fleet, envs)
	}
	expect(t, c.DeleteFleet(ctx, "arena"), api.ErrFleetInUse)
	expect(t, c.DeleteFleet(ctx, "spare"), nil)
	if fleets := must.Get(c.Fleets(ctx)); len(fleets) != 1 {
		t.Fatal(fleets)
	}

	key := must.Get(c.CreateKey(ctx, api.KeyRequest{Name: "board", Role: api.RoleViewer}))
	before := must.Get(c.Keys(ctx))
	expect(t, c.RevokeKey(ctx, key.ID), nil)
	if after := must.Get(c.Keys(ctx)); len(after) != len(before)-1 {
		t.Fatal(before, after)
	}
}

func TestSeatIsReservedOnceAdmittedOnceAndFreed(t *testing.T) {
	c, ctx := connect(t, api.Report{Name: "m:1", Capacity: 2}), t.Context()
	party, keyed := api.ReservationRequest{Players: []string{"p1", "p2"}}, client.WithIdempotencyKey(ctx, "party-1")
	seats := must.Get(c.Reserve(keyed, "arena", party))
	if again := must.Get(c.Reserve(keyed, "arena", party)); !slices.Equal(again.Tickets, seats.Tickets) {
		t.Fatal(seats, again)
	}
	_, err := c.Reserve(ctx, "arena", api.ReservationRequest{Players: []string{"p3"}})
	expect(t, err, api.ErrNoRoom)
	if admitted := must.Get(c.Admit(ctx, "arena", "m:1", seats.Tickets[0].Ticket)); admitted.Player != "p1" {
		t.Fatal(admitted)
	}
	_, err = c.Admit(ctx, "arena", "m:1", seats.Tickets[0].Ticket)
	expect(t, err, api.ErrTicketUsed)
	expect(t, errors.Join(c.FreeReservation(ctx, "arena", seats.ID), c.FreeSeat(ctx, "arena", "m:1", "p1")), nil)
	if room := must.Get(c.Room(ctx, "arena", "m:1")); room.Free != 2 {
		t.Fatal(room)
	}
}

func TestAnyPlayerIDSurvivesThePath(t *testing.T) {
	players := []string{"a/b", "%", "%2F", ".", "..", "../..", "a b+c", "a?b#c", "a|b;c", "玩家é", "/"}
	c, ctx := connect(t, api.Report{Name: "m", Capacity: 20, Players: players}), t.Context()
	for _, player := range players {
		if found := must.Get(c.Player(ctx, player)); found.Player != player || len(found.Seats) != 1 {
			t.Errorf("%q: %v", player, found)
		}
		expect(t, c.RemovePlayer(ctx, "arena", "m", player), nil)
		if found := must.Get(c.Player(ctx, player)); !slices.Equal(found.RemovedFrom, []string{"arena/m"}) {
			t.Errorf("%q: %v", player, found)
		}
	}
	testenv.Eventually(t, "every player on the pages", func() bool {
		return len(all(c.Players(ctx, api.PlayersQuery{Fleet: "arena", Limit: 3}))) == len(players)
	})
	if entries := all(c.Audit(ctx, api.AuditQuery{Fleet: "arena", Limit: 3})); len(entries) != len(players) {
		t.Fatal(entries)
	}
}

func TestDrainsAreMadeAndUndone(t *testing.T) {
	c, ctx := connect(t, api.Report{Name: "m", Capacity: 2}), t.Context()
	then := func(err error, want api.Placement) {
		t.Helper()
		if room := must.Get(c.Room(ctx, "arena", "m")); err != nil || room.Placement != want {
			t.Fatalf("%v, and the room is %s, want %s", err, room.Placement, want)
		}
	}
	then(c.DrainRoom(ctx, "arena", "m", api.RoomDrain{}), api.PlacementDraining)
	then(c.UndrainRoom(ctx, "arena", "m"), api.PlacementOpen)
	then(c.DrainFleet(ctx, "arena", api.FleetDrain{Region: "us"}), api.PlacementOpen)
	then(c.DrainFleet(ctx, "arena", api.FleetDrain{Instance: "pod 1"}), api.PlacementDraining)
	then(c.UndrainFleet(ctx, "arena", api.FleetDrain{Region: "us"}), api.PlacementDraining)
	then(c.UndrainFleet(ctx, "arena", api.FleetDrain{}), api.PlacementOpen)
	then(c.DeleteRoom(ctx, "arena", "m"), api.PlacementSessionClosing)
}

func TestEventsBringThePastAndThenWhatHappens(t *testing.T) {
	c, ctx := connect(t, api.Report{Name: "m1", Capacity: 2}, api.Report{Name: "m2", Capacity: 2}), t.Context()
	past := must.Get(c.EventPage(ctx, "arena", "", 0)).Events
	for event, err := range c.Events(ctx, "arena", "") {
		if must.Get(event, err).ID != past[0].ID {
			t.Fatalf("began with %v, want %v", event, past[0])
		}
		break
	}
	var got []api.Event
	for event, err := range c.Events(ctx, "arena", past[0].ID) {
		if got = append(got, must.Get(event, err)); len(got) == 2 {
			break
		}
		must.Get(c.Beat(ctx, "arena", api.Beat{Instance: "pod 1", Rooms: []api.Report{{Name: "m1", Phase: api.PhaseEnded, Result: []byte(`{"won":1}`)}}}))
	}
	if got[0].ID != past[1].ID || got[1].Type != api.EventRoomRemoved || string(got[1].Result) != `{"won":1}` {
		t.Fatal(got)
	}
}
