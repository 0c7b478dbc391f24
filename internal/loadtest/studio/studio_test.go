package studio

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	usher "github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const race, firstRoom, nextRoom = "race", "fra-a11", "fra-a12"

// startRace plays one full room with these stages, whose server beats often. Nobody comes, and nobody leaves for 25 s.
func startRace(t *testing.T, skip <-chan struct{}, stages ...stage) *client.Client {
	t.Parallel()
	front := must.Get(usher.Start(t.Context(), usher.Config{Listen: "127.0.0.1:0", Log: zerolog.Nop()}))
	t.Cleanup(func() { front.Stop(context.Background()) })
	options := Options{URL: front.URL, AdminKey: front.MadeAdminKey, OnFault: func(err error) { t.Error(err) }}
	s := must.Get(start(t.Context(), options, []plan{{env: "dev", fleets: []fleetPlan{{
		game:  game{name: race, transport: "udp", capacity: 4, modes: []string{"a"}, maps: []string{"b"}, stages: stages},
		build: "1", regions: []region{frankfurt}, slots: 1, partyEvery: time.Hour, skip: skip,
		settings: &api.FleetUpdate{BeatIntervalMS: new(int64(100)), StaleAfterMS: new(int64(60_000)), RemoveAfterMS: new(int64(60_000))},
	}}}}))
	t.Cleanup(s.Stop)
	return must.Get(client.New(client.Options{URL: front.URL, Key: front.MadeAdminKey}))
}

func awaitRoom(t *testing.T, c *client.Client, name, what string, shows func(api.Room) bool) (room api.Room) {
	t.Helper()
	testenv.Eventually(t, what, func() bool {
		var err error
		room, err = c.Room(t.Context(), race, name)
		return err == nil && shows(room)
	})
	return room
}

// resultOfFirstRoom waits until another has taken its place.
func resultOfFirstRoom(t *testing.T, c *client.Client, first api.Room) (result struct{ Winner, Stopped string }) {
	t.Helper()
	awaitRoom(t, c, nextRoom, "the next match", func(r api.Room) bool { return r.Session != first.Session })
	if _, err := c.Room(t.Context(), race, firstRoom); !errors.Is(err, api.ErrRoomNotFound) {
		t.Errorf("the first room is not gone: %v", err)
	}
	for _, event := range must.Get(c.EventPage(t.Context(), race, "", 500)).Events {
		if event.Room == firstRoom && event.Result != nil {
			json.Unmarshal(event.Result, &result)
		}
	}
	return result
}

func TestMatchGoesThroughItsStagesToAWinnerAndIsReplaced(t *testing.T) {
	skip := make(chan struct{})
	c := startRace(t, skip, stage{"grid", open, time.Hour}, stage{"racing", locked, time.Hour}, stage{"podium", closing, time.Hour})
	var room api.Room
	for _, want := range []api.Room{
		{StudioState: "grid", Placement: api.PlacementFull},
		{StudioState: "racing", Placement: api.PlacementSelfClosed},
		{StudioState: "podium", Placement: api.PlacementSessionClosing},
	} {
		room = awaitRoom(t, c, firstRoom, want.StudioState, func(r api.Room) bool { return r.StudioState == want.StudioState && r.Placement == want.Placement })
		skip <- struct{}{}
	}
	result := resultOfFirstRoom(t, c, room)
	if !slices.ContainsFunc(room.Roster, func(e api.RosterEntry) bool { return e.Player == result.Winner }) {
		t.Errorf("%q won among %+v", result.Winner, room.Roster)
	}
}

func TestServerObeysEachCommand(t *testing.T) {
	c, ctx := startRace(t, nil, stage{"grid", open, time.Hour}), t.Context()
	room := awaitRoom(t, c, firstRoom, "the players", func(r api.Room) bool { return r.Players == 4 })

	// The beat that shows the kick also confirms the drain, so the room opens only if the server undoes that.
	must.Do(t, c.DrainRoom(ctx, race, firstRoom, api.RoomDrain{}))
	must.Do(t, c.RemovePlayer(ctx, race, firstRoom, room.Roster[0].Player))
	awaitRoom(t, c, firstRoom, "the kick", func(r api.Room) bool {
		return r.Players == 3 && !r.RosterMismatch && r.Placement == api.PlacementDraining
	})
	must.Do(t, c.UndrainRoom(ctx, race, firstRoom))
	awaitRoom(t, c, firstRoom, "the undrain", func(r api.Room) bool { return r.Placement == api.PlacementOpen })
	must.Do(t, c.DeleteRoom(ctx, race, firstRoom))
	if result := resultOfFirstRoom(t, c, room); result.Stopped != "deleted" {
		t.Errorf("after a close, the result is %+v", result)
	}
}

func TestNoTwoPlayersHaveOneID(t *testing.T) {
	var players playerIDs
	seen := map[string]bool{}
	for range 100_000 {
		id := players.next()
		if seen[id] {
			t.Fatalf("%s came twice", id)
		}
		seen[id] = true
	}
}
