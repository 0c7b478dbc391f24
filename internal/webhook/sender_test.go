package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testenv"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

var arena = store.Fleet{Env: "dev", Name: "arena"}

// world is a fleet with a receiver, and two senders that act only when the test says so.
type world struct {
	t      *testing.T
	a, b   *Sender
	url    string
	now    atomic.Int64
	status atomic.Int64
	// during, if set, runs while the next request is under way.
	during atomic.Pointer[func(*http.Request)]

	mu         sync.Mutex
	rooms, ids []string
}

func eachWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		w := &world{t: t}
		w.now.Store(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).UnixMilli())
		w.status.Store(204)
		w.url, w.a = listen(t, w.receive), w.open(url)
		if w.b = newSender(w.a.store, w.a.registry, true); url != "" {
			w.b = w.open(url)
		}
		const day = 24 * 3600 * 1000
		w.update(api.FleetUpdate{StaleAfterMS: new(int64(day)), RemoveAfterMS: new(int64(day))})
		w.makeRooms("before")
		w.setWebhook()
		test(t, w)
	})
}

func (w *world) open(url string) *Sender {
	s, err := store.Open(w.t.Context(), store.Options{URL: url, Clock: func() time.Time { return time.UnixMilli(w.now.Load()) }})
	if err != nil {
		w.t.Fatal(err)
	}
	r, _ := registry.Open(store.Give(w.t.Context(), s), registry.Options{})
	w.t.Cleanup(func() { r.Close() })
	return newSender(s, r, true)
}

func (w *world) receive(reply http.ResponseWriter, request *http.Request) {
	var event api.Event
	json.NewDecoder(request.Body).Decode(&event)
	w.mu.Lock()
	w.rooms, w.ids = append(w.rooms, event.Room), append(w.ids, request.Header.Get("webhook-id"))
	w.mu.Unlock()
	if during := w.during.Swap(nil); during != nil {
		(*during)(request)
	}
	reply.WriteHeader(int(w.status.Load()))
}

func (w *world) update(update api.FleetUpdate) api.Fleet {
	w.t.Helper()
	fleet, err := w.a.registry.UpdateFleet(w.t.Context(), registry.Fleet(arena), update)
	if err != nil {
		w.t.Error(err)
	}
	return fleet
}

func (w *world) setWebhook() api.Fleet {
	return w.update(api.FleetUpdate{Webhook: &api.Webhook{URL: w.url, Secret: "the secret"}})
}

func (w *world) failure() *api.WebhookFailure { return w.update(api.FleetUpdate{}).WebhookFailure }

func (w *world) makeRooms(names ...string) {
	w.t.Helper()
	for _, name := range names {
		beat := fmt.Appendf(nil, `{"instance":"pod","rooms":[{"name":%q,"capacity":2}]}`, name)
		if _, err := w.a.registry.BeatJSON(w.t.Context(), registry.Fleet(arena), beat); err != nil {
			w.t.Fatal(err)
		}
	}
}

// sends makes a pass, and checks the rooms whose events the receiver has seen since the last.
func (w *world) sends(s *Sender, want string) {
	w.t.Helper()
	s.pass(w.t.Context(), arena)
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := strings.Join(w.rooms, " "); got != want {
		w.t.Fatalf("the receiver saw %q, want %q", got, want)
	}
	w.rooms = nil
}

func TestWebhookGetsEachLaterEventOnceAndInOrder(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.sends(w.a, "")
		w.makeRooms("x", "y", "z")
		w.sends(w.a, "x y z")
		w.sends(w.a, "")
	})
}

func TestFailedEventIsRetriedAfterAGrowingPauseUnderTheSameID(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.makeRooms("x", "y")
		w.status.Store(503)
		began := w.now.Load()
		w.sends(w.a, "x")
		w.sends(w.a, "")
		w.now.Add(firstPause.Milliseconds())
		w.sends(w.a, "x")
		w.now.Add(firstPause.Milliseconds())
		w.sends(w.a, "")
		if f := w.failure(); f == nil || f.Attempts != 2 || f.FirstFailedAt.UnixMilli() != began || f.Error != "the receiver answered 503" {
			t.Fatalf("failure: %+v", f)
		}

		w.status.Store(200)
		w.now.Add(leaseLength.Milliseconds())
		w.sends(w.b, "x")
		w.sends(w.b, "y")
		if w.failure() != nil || w.ids[0] != w.ids[2] || w.ids[0] == w.ids[3] {
			t.Fatalf("failure %+v, ids %v", w.failure(), w.ids)
		}
	})
}

func TestPauseNeverPassesItsLimit(t *testing.T) {
	for _, attempts := range []int{8, 64, 1 << 30} {
		if pause := backoff(attempts); pause > longestPause || pause < longestPause/2 {
			t.Errorf("after %d attempts: %v", attempts, pause)
		}
	}
}

func TestLeasePassesOnOnlyWhenItRunsOutOrIsReleased(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.sends(w.a, "")
		w.makeRooms("x")
		w.b.release(arena)
		w.now.Add(leaseLength.Milliseconds() - 1)
		w.sends(w.b, "")
		w.now.Add(1)
		w.sends(w.b, "x")

		w.makeRooms("y")
		w.sends(w.a, "")
		w.b.Wake(registry.Fleet(arena))
		testenv.Eventually(w.t, "the loop to send", func() bool {
			c, _ := w.b.claim(w.t.Context(), arena)
			return c.dueIn < 0
		})
		w.b.Stop()
		w.makeRooms("z")
		w.sends(w.a, "y z")
	})
}

func TestLeaseIsRenewedWhileAReceiverIsSlow(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.makeRooms("x")
		w.during.Store(new(func(*http.Request) {
			renewed := w.now.Add(leaseLength.Milliseconds()-1) + leaseLength.Milliseconds()
			testenv.Eventually(t, "the renewal", func() bool {
				stored := w.a.store.Client().HGet(t.Context(), "usher:{dev/arena}:meta", "webhook").Val()
				return strings.Contains(stored, fmt.Sprint(renewed))
			})
		}))
		w.sends(w.a, "x")
	})
}

func TestSenderThatLostItsLeaseSendsNoMore(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.makeRooms("x", "y")
		w.during.Store(new(func(*http.Request) {
			for c := (claim{}); !c.ours && t.Context().Err() == nil; c, _ = w.b.claim(t.Context(), arena) {
				w.now.Add(leaseLength.Milliseconds())
			}
		}))
		w.sends(w.a, "x")
		w.sends(w.b, "x y")
	})
}

func TestChangedWebhookGoesOnAtOnceWhereItWas(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.makeRooms("x", "y")
		w.status.Store(404)
		w.sends(w.a, "x")
		if w.setWebhook().WebhookFailure != nil {
			t.Fatal("the old failure shows")
		}
		w.during.Store(new(func(*http.Request) { w.setWebhook() }))
		w.sends(w.a, "x")
		if w.failure() != nil {
			t.Fatal("a late failure counts against the new setting")
		}
		w.status.Store(200)
		w.sends(w.a, "x y")
	})
}

func TestRemovedWebhookForgetsWhatWaited(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.makeRooms("x")
		w.update(api.FleetUpdate{Defaults: []string{"webhook"}})
		if _, exists := w.a.pass(t.Context(), arena); exists {
			t.Fatal("the webhook is still there")
		}
		w.setWebhook()
		w.makeRooms("y")
		w.sends(w.a, "y")
	})
}

func TestAuditLogHoldsNoSecret(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		audit := fmt.Sprint(w.a.store.Client().XRange(t.Context(), "usher:{dev/arena}:audit", "-", "+").Val())
		if !strings.Contains(audit, "webhook") || strings.Contains(audit, "the secret") || strings.Contains(audit, w.url) {
			t.Fatal(audit)
		}
	})
}
