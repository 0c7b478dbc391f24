package gameserver_test

import (
	"errors"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

// startSaving returns while the game saves room m, which it does until saved is closed.
func startSaving(t *testing.T) (h *host, saved chan struct{}) {
	h, saved = newHost(t, "m/1"), make(chan struct{})
	h.start(func(o *gameserver.Options) {
		note := o.OnSuspend
		o.OnSuspend = func(room *gameserver.Room) {
			note(room)
			<-saved
		}
	}).awaitFirstBeat()
	h.command("suspend m/1")
	h.list()
	h.awaitTold("open m/1", "suspend m/1")
	return h, saved
}

func TestSuspendIsConfirmedOnceAfterTheSaveAndThroughAnOutage(t *testing.T) {
	h, saved := startSaving(t)
	if _, err := h.room("m").Admit(t.Context(), "ticket"); !errors.Is(err, api.ErrRoomClosed) {
		t.Fatalf("got %v", err)
	}
	h.list("other/0")
	other := h.room("other")
	h.settle(other)
	if len(h.reports("m/1", api.PhaseSuspended)) > 0 {
		t.Fatal("the suspend was confirmed before the save")
	}

	h.down.Store(true)
	close(saved)
	testenv.Eventually(t, "failed beats", func() bool { return h.failures.Load() >= 2 })
	h.down.Store(false)
	h.awaitReport("m/1", api.PhaseSuspended)
	h.settle(other)
	if suspended, ended := h.reports("m/1", api.PhaseSuspended), h.reports("m/1", api.PhaseEnded); len(suspended) != 1 || len(ended) != 0 {
		t.Fatalf("got %v and %v", suspended, ended)
	}

	h.list("other/0", "m/2")
	h.awaitTold("open m/1", "suspend m/1", "open other/0", "open m/2")
}

func TestSuspendNeedsNoCallbackAndAStaleFileDoesNotUndoIt(t *testing.T) {
	h := newHost(t, "m/1")
	h.command("suspend m/1")
	h.start(func(o *gameserver.Options) { o.OnSuspend = nil }).awaitReport("m/1", api.PhaseSuspended)
	h.list("m/1", "n/2")
	h.awaitTold("open m/1", "open n/2")
}

func TestCloseWaitsForASaveAndDoesNotEndItsRoom(t *testing.T) {
	h, saved := startSaving(t)
	time.AfterFunc(100*time.Millisecond, func() { close(saved) })
	if err := h.Close(t.Context()); err != nil || len(h.reports("m/1", api.PhaseSuspended)) != 1 || len(h.reports("m/1", api.PhaseEnded)) != 0 {
		t.Fatalf("got %v after %+v", err, h.beats.all())
	}
}
