package gameserver_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRoomOutlastsThreeWindowsWithoutAFrontEnd(t *testing.T) { // R5
	t.Parallel()
	const window = 3 * time.Second
	w := newWorld(t, testenv.RedisURL(t), 100)
	g := w.newGame()
	room := g.add("m", "ada")
	before := w.awaitSession(room)
	w.must(w.RemovePlayer(t.Context(), fleet, "m", "eve"))
	w.update(api.FleetUpdate{StaleAfterMS: new(window.Milliseconds()), RemoveAfterMS: new(window.Milliseconds())})
	g.awaitBeats(2)

	w.stop()
	room.AddPlayer("bob")
	time.Sleep(3 * window) // the outage itself
	w.start()

	after := w.await("m", "the change made meanwhile", func(r api.Room) bool { return r.Players == 2 && r.Heartbeat == api.HeartbeatFresh })
	if !after.CreatedAt.Equal(before.CreatedAt.Time) || len(w.removals()) > 0 {
		t.Fatalf("created at %v, then at %v; removed: %q", before.CreatedAt, after.CreatedAt, w.removals())
	}
	if _, err := w.Reserve(t.Context(), fleet, api.ReservationRequest{Room: "m", Players: []string{"eve"}}); !errors.Is(err, api.ErrRemovedFromRoom) {
		t.Fatal(err)
	}
	g.awaitOneError()
}

func TestRestartedServerReplacesItsRoomAndVoidsOldTickets(t *testing.T) { // R6
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		w := newWorld(t, url, 100)
		old := w.newGame()
		w.awaitSession(old.add("m", "ada"))
		ticket := w.ticket("bob")
		old.cut()

		room := w.newGame().add("m")
		// At once, while the name still stands for the old match.
		if _, err := room.Admit(t.Context(), ticket); !errors.Is(err, api.ErrTicketInvalid) {
			t.Fatalf("the old ticket: %v", err)
		}
		old.mend()
		old.awaitTold("close m")
		f, err := w.Fleet(t.Context(), fleet)
		if got := w.awaitSession(room); err != nil || f.Rooms != 1 || got.Free != 8 {
			t.Fatalf("%d rooms, %+v, %v", f.Rooms, got, err)
		}
		w.awaitRemovals("m replaced ")
	})
}

func TestResultsOfAnOutageArriveOnceAndInOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	room := g.add("m")
	w.awaitSession(room)
	g.cut()
	for round := range 3 {
		w.must(room.End(round + 1))
		room = g.add("m")
	}
	g.awaitBeats(2)
	g.divert(func(request *http.Request) (*http.Response, error) {
		if response, err := w.RoundTrip(request); err == nil {
			response.Body.Close()
		}
		return nil, errors.New("the reply was lost")
	})
	g.awaitBeats(3)
	g.mend()
	w.awaitSession(room)
	testenv.Eventually(t, "the ends to be sent no more", func() bool { return len(g.awaitBeats(1)[0].Rooms) == 1 })
	w.awaitRemovals("m ended 1", "m ended 2", "m ended 3")
}

func TestHungUsherBlocksNoCallAndTheBacklogIsBounded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", 100)
	g := w.newGame()
	g.divert(func(request *http.Request) (*http.Response, error) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	})
	first := g.add("first")
	testenv.Eventually(t, "a beat to hang", func() bool { return len(g.beats.all()) > 0 })
	result := strings.Repeat("x", 40_000)
	w.must(first.End(result))
	for i := range 1000 {
		w.must(g.add(fmt.Sprint("m", i), "ada").End(result))
	}
	testenv.Eventually(t, "word of the loss", func() bool {
		return strings.Contains(fmt.Sprint(g.errors.all()), `dropped, beginning with that of room "first"`)
	})

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := g.Close(ctx); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), " 832 rooms") {
		t.Fatal(err)
	}
}
