package gameserver_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func (h *host) awaitFirstBeat() api.Beat {
	h.t.Helper()
	testenv.Eventually(h.t, "the first beat", func() bool { return len(h.beats.all()) > 0 })
	return h.beats.all()[0]
}

func TestHostedProcessBeatsWithNoRoomsAsTheVariablesSayAndMakesNone(t *testing.T) {
	h := newHost(t).start(func(o *gameserver.Options) { o.Fleet, o.Instance, o.Key = "built-in", "built-in", "built-in" })
	if beat := h.awaitFirstBeat(); beat.Instance != "p1" || beat.Region != "eu" || beat.Rooms == nil || len(beat.Rooms) > 0 {
		t.Fatalf("got %+v", beat)
	}
	if _, err := h.AddRoom(gameserver.RoomOptions{Name: "own"}); err == nil || !h.Hosted() {
		t.Fatal("a hosted process made a room")
	}
	if _, err := h.Room(t.Context(), "own"); !errors.Is(err, api.ErrRoomNotFound) {
		t.Fatalf("got %v", err)
	}
}

func TestRoomOpensOnceFromTheFileOrAReplyInEitherOrder(t *testing.T) {
	h := newHost(t)
	h.command("open a/1")
	h.start(func(o *gameserver.Options) { o.Connect.Port = 7777 }).awaitTold("open a/1")
	h.list("a/1", "b/2")
	h.awaitTold("open a/1", "open b/2")
	h.command("open a/1", "open b/2")
	h.settle(h.room("a"))
	h.awaitTold("open a/1", "open b/2")

	for name, session := range map[string]string{"a": "1", "b": "2"} {
		want := api.Report{
			Name: name, Session: session, Capacity: 4, Private: true, Attributes: map[string]string{"mode": "ctf"}, Players: []string{}, Phase: api.PhaseOpen,
		}
		got := h.awaitReport(name+"/"+session, api.PhaseOpen)
		if got.StudioState = ""; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if room := h.room(name); fmt.Sprintf("%s %d %v", room.Config(), room.Capacity(), room.Attributes()) != "[1] 4 map[mode:ctf]" {
			t.Errorf("got %s %d %v", room.Config(), room.Capacity(), room.Attributes())
		}
	}
	if oldest := h.room(""); oldest.Name() != "a" {
		t.Errorf("the oldest is %s", oldest.Name())
	}
}

func TestChangedConfigIsSeenWithoutOpeningTheRoomAgain(t *testing.T) {
	h := newHost(t, "m/1").start()
	room := h.room("m")
	h.command("open m/1")
	for entry, want := range map[string]string{`,"config":{"round":2}`: `{"round":2}`, ``: ``} {
		h.write([]byte(`{"rooms":[{"name":"m","session":"1"` + entry + `}]}`))
		testenv.Eventually(t, "the config "+want, func() bool { return string(room.Config()) == want })
		h.settle(room)
		if got := string(room.Config()); got != want || h.room("m") != room {
			t.Fatalf("after a late reply the config is %s, or the room is another", got)
		}
	}
	h.awaitTold("open m/1")
}

func TestLateFileDoesNotGiveANewSessionTheOldConfig(t *testing.T) {
	h := newHost(t)
	h.command("open m/2")
	h.start().awaitTold("open m/2")
	h.write([]byte(`{"rooms":[{"name":"m","session":"1","config":"old"}]}`))
	if got := string(h.room("m").Config()); got != "[1]" {
		t.Fatal(got)
	}
}

func TestPlayerGetsInBeforeTheWatcherAndBeforeAnyBeat(t *testing.T) {
	h := newHost(t)
	// The watcher sees nothing of what happens behind a link.
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(h.file, link); err != nil {
		t.Skip(err)
	}
	t.Setenv("USHER_ROOMS_FILE", link)
	h.down.Store(true)
	h.start().list("m/1")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if admission, err := h.room("m").Admit(ctx, "ticket"); admission.Player != "ada" || string(admission.Config) != `{"map":"docks"}` {
		t.Fatalf("got %+v, %v", admission, err)
	}
}

func TestRoomIsNotHandedOutUntilOnOpenHasReturned(t *testing.T) {
	release := make(chan struct{})
	h := newHost(t, "m/1").start(func(o *gameserver.Options) { o.OnOpen = func(*gameserver.Room) { <-release } })
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := h.Room(ctx, "m"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	close(release)
	h.room("m")
}

func TestRoomThatLeavesTheFileIsClosedOnlyWhenUsherSaysSo(t *testing.T) {
	h := newHost(t, "a/1", "b/2").start()
	h.awaitFirstBeat()
	h.command("close a/1")
	h.list()
	h.awaitTold("open a/1", "open b/2", "close a/1")
	h.settle(h.room("b"))
	h.awaitTold("open a/1", "open b/2", "close a/1")
}

func TestEndedRoomIsNotOpenedByALateFileOrReply(t *testing.T) {
	h := newHost(t, "other/0")
	h.command("open m/1")
	h.start().awaitTold("open other/0", "open m/1")
	h.room("m").End(nil)
	h.list("other/0", "m/1")
	h.settle(h.room("other"))
	if _, err := h.Room(t.Context(), "m"); !errors.Is(err, api.ErrRoomNotFound) {
		t.Fatalf("got %v", err)
	}
}

func TestNewSessionReplacesTheOldButALateFileDoesNotUndoThat(t *testing.T) {
	h := newHost(t, "m/1").start()
	first := h.room("m")
	h.list("m/2")
	second := h.room("m")
	if _, err := first.Admit(t.Context(), "a ticket for the second"); !errors.Is(err, api.ErrRoomClosed) || second.Session() != "2" {
		t.Fatalf("got %v, and session %s", err, second.Session())
	}
	h.command("open m/4")
	second.AddPlayer("ada")
	h.awaitTold("open m/1", "close m/1", "open m/2", "close m/2", "open m/4")
	h.command()
	h.list("m/3")
	first.End(nil)
	if room := h.room("m"); room.Session() != "4" {
		t.Fatalf("got session %s", room.Session())
	}
}

func TestUnreadableFileIsToldOnceAndCostsNoRoom(t *testing.T) {
	h := newHost(t, "m/1").start()
	for _, text := range []string{`{"rooms": [`, ``, `{"rooms": [{"name": "x"}]}`} {
		h.write([]byte(text))
		h.room("m")
	}
	h.list("m/1", "n/2")
	h.awaitTold("open m/1", "open n/2")
	if got := h.errors.all(); len(got) != 1 {
		t.Fatalf("errors: %v", got)
	}
}

func TestFileIsPolledWhereItCannotBeWatched(t *testing.T) {
	h := newHost(t)
	dir := filepath.Dir(h.file)
	os.RemoveAll(dir)
	h.start()
	os.Mkdir(dir, 0o700)
	h.list("m/1")
	h.awaitTold("open m/1")
}
