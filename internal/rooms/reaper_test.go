package rooms

import (
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// excuse has a real reaper say that servers cannot reach its front end.
func (w *world) excuse(t *testing.T) {
	t.Helper()
	r := reaper.Start(w.store)
	defer r.Stop()
	r.Wake(arena)
	r.Excuse()
	testenv.Eventually(t, "the excuse", func() bool {
		at, _ := w.store.Client().HGet(ctx, key("meta"), "excused_at").Int64()
		return at == w.now.Load()
	})
}

func TestTimeInWhichServersCannotGetInMakesNoRoomStale(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.beat(api.Report{Name: "dead-before", Capacity: 8})
		w.advance(15 * time.Second)
		alive := api.Report{Name: "alive", Capacity: 8}
		w.beat(alive, api.Report{Name: "dies", Capacity: 8})
		for range 5 {
			w.advance(4 * time.Second)
			w.excuse(t)
		}
		w.equal("offered after 20 s", w.free(anyRoom), "alive dies")
		w.advance(2 * time.Second)
		w.beat(alive)
		w.advance(14 * time.Second)
		w.equal("offered a window after the wait", w.free(anyRoom), "alive")
	})
}

func TestEndlessWaitKeepsNoSilentRoomFreshForGood(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.beat(api.Report{Name: "dead", Capacity: 8})
		for range 11 {
			w.advance(4 * time.Second)
			w.excuse(t)
		}
		w.equal("offered after 44 s", w.free(anyRoom), "dead")
		w.advance(time.Second)
		w.equal("offered after 45 s", w.free(anyRoom), "")
	})
}

func TestFrontEndMakesNoPassThatAnotherHasJustMade(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.set(api.FleetUpdate{Webhook: &api.Webhook{URL: "https://example.com/", Secret: "a-secret-of-these-tests"}})
		w.beat(api.Report{Name: "m", Capacity: 8})
		w.sweep()
		before := w.store.Client().HGetAll(ctx, key("meta")).Val()
		w.outage(300 * time.Millisecond)
		second := reaper.Start(w.secondFrontEnd(t).store)
		defer second.Stop()
		testenv.Eventually(t, "its first look", func() bool { return len(second.WithWebhooks()) == 1 })
		w.equal("the fleet", w.store.Client().HGetAll(ctx, key("meta")).Val(), before)
	})
}
