package gameserver_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func TestChangeIsReportedWithoutWaitingForTheInterval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 10*minute)
	room := w.newGame().add("m")
	host, _ := os.Hostname()
	if got := w.awaitSession(room); got.Instance != host+":7777" || got.Connect.Host != "203.0.113.7" {
		t.Fatalf("got %+v", got)
	}
	for _, step := range []struct {
		change func()
		shown  func(api.Room) bool
	}{
		{func() { room.AddPlayer("ada") }, func(r api.Room) bool { return r.Players == 1 }},
		{func() { room.RemovePlayer("ada") }, func(r api.Room) bool { return r.Players == 0 }},
		{func() { room.SetCapacity(3) }, func(r api.Room) bool { return r.Capacity == 3 }},
		{func() { room.SetPrivate(true) }, func(r api.Room) bool { return r.Private }},
		{func() { room.SetStudioState("lobby") }, func(r api.Room) bool { return r.StudioState == "lobby" }},
		{func() { room.SetAttributes(map[string]string{"mode": "ctf"}) }, func(r api.Room) bool { return r.Attributes["mode"] == "ctf" }},
		{func() { room.SetPhase(api.PhaseSelfClosed) }, func(r api.Room) bool { return r.Placement == api.PlacementSelfClosed }},
	} {
		step.change()
		w.await("m", "the change", step.shown)
	}
}

func TestUnchangedRoomIsSentAsTheSameBytesWithAGrowingSeq(t *testing.T) {
	t.Parallel()
	g := newWorld(t, "", 100).newGame()
	room := g.add("m", "h", "g", "f", "e", "d", "c", "b", "a")
	room.SetAttributes(map[string]string{"z": "1", "y": "2", "x": "3", "w": "4"})
	beats := g.awaitBeats(3)[1:]
	// Coming back to a state must give its bytes again too.
	g.cut()
	room.RemovePlayer("d")
	room.AddPlayer("d")
	beats = append(beats, g.awaitBeats(3)[1:]...)
	for i, beat := range beats[1:] {
		if !bytes.Equal(beat.Rooms[0], beats[0].Rooms[0]) || beat.Seq <= beats[i].Seq {
			t.Fatalf("seq %d %s came after seq %d %s", beat.Seq, beat.Rooms[0], beats[i].Seq, beats[i].Rooms[0])
		}
	}
}

func TestRoomsShareABeatUpToItsLimits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ rooms, padding, most int }{
		"1,000 rooms": {rooms: 1001, most: 1000},
		// JSON writes each of these bytes as six.
		"4 MiB": {rooms: 200, padding: 4000, most: 172},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, testenv.RedisURL(t), 1000)
			g := w.newGame()
			g.cut()
			for i := range c.rooms {
				g.add(fmt.Sprint("m", i)).SetAttributes(map[string]string{"a": "." + strings.Repeat("<", c.padding)})
			}
			g.mend()
			testenv.Eventually(t, "every room", func() bool {
				f, _ := w.Fleet(t.Context(), fleet)
				return f.Rooms == c.rooms
			})
			if most := len(slices.MaxFunc(g.beats.all(), func(a, b sentBeat) int { return len(a.Rooms) - len(b.Rooms) }).Rooms); most < c.most-2 || most > c.most+2 {
				t.Fatalf("the fullest beat had %d rooms, want about %d", most, c.most)
			}
		})
	}
}

func TestRefusedRoomIsToldOnceAndSparesTheOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	g.add("no spaces")
	w.awaitSession(g.add("good"))
	if err := g.awaitOneError(); !errors.Is(err, api.ErrInvalidRequest) || !strings.Contains(err.Error(), "no spaces") {
		t.Fatal(err)
	}
}

func TestWrongKeyIsToldOnceAndDoesNotHoldUpClose(t *testing.T) {
	t.Parallel()
	g := newWorld(t, "", 100).newGame(func(o *gameserver.Options) { o.Key = "wrong" })
	g.add("m")
	if err := g.awaitOneError(); !errors.Is(err, api.ErrUnauthorized) {
		t.Fatal(err)
	}
	if err := g.Close(t.Context()); !errors.Is(err, api.ErrUnauthorized) {
		t.Fatal(err)
	}
}

func TestWarningIsToldOnceAndForeignCommandsAreIgnored(t *testing.T) {
	t.Parallel()
	g := newWorld(t, "", 100).newGame()
	g.divert(func(*http.Request) (*http.Response, error) {
		reply := fmt.Sprintf(`{"next_beat_ms":100,"warnings":["rooms[%d]: odd"],
			"commands":[{"room":"m","session":"another","do":"close"},{"room":"m","do":"dance"}]}`, len(g.beats.all()))
		return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(reply))}, nil
	})
	g.add("m")
	if err := g.awaitOneError(); !strings.Contains(err.Error(), "odd") {
		t.Fatal(err)
	}
	g.awaitTold()
}

func TestCloseEndsEveryRoom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 10*minute)
	g := w.newGame()
	w.awaitSession(g.add("a"))
	w.awaitSession(g.add("b"))
	if _, err := g.AddRoom(gameserver.RoomOptions{Name: "a"}); err == nil {
		t.Fatal("a live room's name was given twice")
	}
	w.must(g.Close(t.Context()))
	if got := slices.Sorted(slices.Values(w.removals())); !slices.Equal(got, []string{"a ended ", "b ended "}) {
		t.Fatalf("removed: %q", got)
	}
	if _, err := g.AddRoom(gameserver.RoomOptions{Name: "c"}); err == nil {
		t.Fatal("a closed server took a room")
	}
}

func TestRoomEndsEvenIfItsResultCannotBeSent(t *testing.T) {
	t.Parallel()
	nest := func(levels int) (value any) {
		for range levels {
			value = []any{value}
		}
		return value
	}
	w := newWorld(t, "", 100)
	g := w.newGame()
	var want []string
	for _, result := range []any{strings.Repeat("x", 40<<10), nest(30), func() {}} {
		room := g.add("m")
		w.awaitSession(room)
		if room.End(result) == nil {
			t.Fatalf("a result of type %T was taken", result)
		}
		want = append(want, "m ended ")
	}
	w.must(g.add("m").End(nest(29)))
	w.awaitRemovals(append(want, "m ended "+strings.Repeat("[", 29)+"null"+strings.Repeat("]", 29))...)
}
