package gameserver_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func TestTicketAdmitsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	room := w.newGame().add("m")
	w.awaitSession(room)
	ticket := w.ticket("ada")
	if admission, err := room.Admit(t.Context(), ticket); err != nil || admission.Player != "ada" {
		t.Fatal(admission, err)
	}
	if _, err := room.Admit(t.Context(), ticket); !errors.Is(err, api.ErrTicketUsed) {
		t.Fatal(err)
	}
}

func TestRoomRedeemsNoTicketOfAnotherMatchOfItsName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	ended := g.add("m")
	ended.End(nil)
	live := g.add("m")
	w.awaitSession(live)
	rival := w.newGame(func(o *gameserver.Options) { o.Instance = "rival" }).add("m")

	ticket := w.ticket("ada")
	for room, want := range map[*gameserver.Room]error{ended: api.ErrRoomClosed, rival: api.ErrRoomOwnedByOtherInstance} {
		if _, err := room.Admit(t.Context(), ticket); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	_, err := live.Admit(t.Context(), ticket)
	w.must(err)
}

func TestKickAndCloseCallBackOnceHoweverLongTheGameTakes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	room := g.add("m", "ada", "bob")
	w.await("m", "the players", func(r api.Room) bool { return r.Players == 2 })

	w.must(w.RemovePlayer(t.Context(), fleet, "m", "ada"))
	g.awaitTold("kick ada")
	room.AddPlayer("ada")
	g.awaitTold("kick ada")
	room.RemovePlayer("ada")
	w.await("m", "the seat to be free", func(r api.Room) bool { return r.Free == 7 && !r.RosterMismatch })
	room.AddPlayer("ada")
	g.awaitTold("kick ada", "kick ada")

	w.must(w.DeleteRoom(t.Context(), fleet, "m"))
	g.awaitTold("kick ada", "kick ada", "close m")
	w.must(room.End("over"))
	testenv.Eventually(t, "the room to go", func() bool { return len(w.removals()) == 1 })
	if got := w.removals()[0]; !strings.HasSuffix(got, `"over"`) {
		t.Fatal(got)
	}
}

func TestPlayerRemovedAtTheDoorIsKickedOnceAdded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	room := g.add("m")
	w.awaitSession(room)
	_, err := room.Admit(t.Context(), w.ticket("ada"))
	w.must(err)
	w.must(w.RemovePlayer(t.Context(), fleet, "m", "ada"))
	room.AddPlayer("ada")
	g.awaitTold("kick ada")
}

func TestWithoutCallbacksACloseEndsTheRoomAndAKickIsAnError(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame(func(o *gameserver.Options) { o.OnClose, o.OnKick, o.OnDrain, o.OnUndrain = nil, nil, nil, nil })
	g.add("m", "ada")
	w.await("m", "the player", func(r api.Room) bool { return r.Players == 1 })
	w.must(w.RemovePlayer(t.Context(), fleet, "m", "ada"))
	if err := g.awaitOneError(); !strings.Contains(err.Error(), "OnKick") {
		t.Fatal(err)
	}
	w.must(w.DeleteRoom(t.Context(), fleet, "m"))
	testenv.Eventually(t, "the room to go", func() bool { return len(w.removals()) == 1 })
}

func TestCallbackThatBlocksStopsNoBeatAndMayClose(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	var g *game
	release, closed := make(chan struct{}), make(chan error, 1)
	g = w.newGame(func(o *gameserver.Options) {
		o.OnClose = func(*gameserver.Room, string) {
			<-release
			closed <- g.Close(t.Context())
		}
	})
	w.awaitSession(g.add("m"))
	w.must(w.DeleteRoom(t.Context(), fleet, "m"))
	g.awaitBeats(4)
	close(release)
	w.must(<-closed)
}

func TestDrainIsConfirmedAndUndoneUnaided(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	w.awaitSession(g.add("m"))
	w.must(w.DrainRoom(t.Context(), fleet, "m", api.RoomDrain{}))
	g.awaitTold("drain operator deadline=false")
	if report := string(g.awaitBeats(1)[0].Rooms[0]); !strings.Contains(report, `"phase":"draining"`) {
		t.Fatal(report)
	}
	w.must(w.UndrainRoom(t.Context(), fleet, "m"))
	g.awaitTold("drain operator deadline=false", "undrain")
	w.awaitPlacement(api.PlacementOpen)
}

func TestSelfClosedRoomStaysSoThroughADrain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	room := g.add("m")
	room.SetPhase(api.PhaseSelfClosed)
	w.awaitPlacement(api.PlacementSelfClosed)
	w.must(w.DrainRoom(t.Context(), fleet, "m", api.RoomDrain{ClosesInMS: new(10 * minute)}))
	g.awaitTold("drain operator deadline=true")
	w.awaitPlacement(api.PlacementSelfClosed)

	w.must(w.UndrainRoom(t.Context(), fleet, "m"))
	g.awaitTold("drain operator deadline=true", "undrain")
	room.SetPhase(api.PhaseOpen)
	w.awaitPlacement(api.PlacementOpen)
}

func TestDrainThatTheGameChoseOutlastsAnUndo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	room := g.add("m")
	w.awaitSession(room)
	w.must(w.DrainRoom(t.Context(), fleet, "m", api.RoomDrain{}))
	g.awaitTold("drain operator deadline=false")
	room.SetPhase(api.PhaseDraining)
	w.must(w.UndrainRoom(t.Context(), fleet, "m"))
	g.awaitTold("drain operator deadline=false", "undrain")
	w.awaitPlacement(api.PlacementDraining)
}
