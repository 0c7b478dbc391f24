package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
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
	// answer, if set, answers in place of status.
	answer atomic.Pointer[func(http.Header, api.Event) int]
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
		w.cause("before")
		w.setWebhook()
		test(t, w)
	})
}

func (w *world) open(url string) *Sender {
	s, err := store.Open(w.t.Context(), store.Options{URL: url, Clock: func() time.Time { return time.UnixMilli(w.now.Load()) }})
	if err != nil {
		w.t.Fatal(err)
	}
	r := rooms.New(s)
	w.t.Cleanup(func() { r.Close() })
	return newSender(s, r, true)
}

func (w *world) receive(reply http.ResponseWriter, request *http.Request) {
	var event api.Event
	json.NewDecoder(request.Body).Decode(&event)
	w.mu.Lock()
	w.rooms, w.ids = append(w.rooms, label(event)), append(w.ids, request.Header.Get("webhook-id"))
	w.mu.Unlock()
	if during := w.during.Swap(nil); during != nil {
		(*during)(request)
	}
	if answer := w.answer.Load(); answer != nil {
		reply.WriteHeader((*answer)(reply.Header(), event))
		return
	}
	reply.WriteHeader(int(w.status.Load()))
}

// label is "x" for the start of the room x, and "x:end" for its end.
func label(event api.Event) string {
	if event.Type == api.EventRoomRemoved {
		return event.Room + ":end"
	}
	return event.Room
}

func (w *world) update(update api.FleetUpdate) api.Fleet {
	w.t.Helper()
	fleet, err := w.a.registry.UpdateFleet(w.t.Context(), arena, update)
	if err != nil {
		w.t.Error(err)
	}
	return fleet
}

func (w *world) setWebhook() api.Fleet {
	return w.update(api.FleetUpdate{Webhook: &api.Webhook{URL: w.url + "/token", Secret: "the secret of these tests"}})
}

func (w *world) failure() *api.WebhookFailure { return w.update(api.FleetUpdate{}).WebhookFailure }

// cause makes an event happen for each label.
func (w *world) cause(labels ...string) {
	w.t.Helper()
	for _, label := range labels {
		name, phase := label, "open"
		if room, ends := strings.CutSuffix(label, ":end"); ends {
			name, phase = room, "ended"
		}
		beat := fmt.Appendf(nil, `{"instance":"pod","rooms":[{"name":%q,"capacity":2,"phase":%q}]}`, name, phase)
		if _, err := w.a.registry.BeatJSON(w.t.Context(), store.Caller{}, arena, beat); err != nil {
			w.t.Fatal(err)
		}
	}
}

// pass makes a pass, and returns what the receiver has seen since the last: by room, and within each as it came.
func (w *world) pass(s *Sender) (seen []string) {
	s.pass(w.t.Context(), arena)
	w.mu.Lock()
	defer w.mu.Unlock()
	seen, w.rooms = w.rooms, nil
	slices.SortStableFunc(seen, func(a, b string) int {
		return strings.Compare(strings.TrimSuffix(a, ":end"), strings.TrimSuffix(b, ":end"))
	})
	return seen
}

func (w *world) sends(s *Sender, want string) {
	w.t.Helper()
	if got := strings.Join(w.pass(s), " "); got != want {
		w.t.Fatalf("the receiver saw %q, want %q", got, want)
	}
}

func TestWebhookGetsEachLaterEventOnceAndInOrderWithinItsRoom(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.sends(w.a, "")
		w.cause("x", "y", "x:end", "z", "y:end")
		w.sends(w.a, "x x:end y y:end z")
		w.sends(w.a, "")
	})
}

func TestFailedEventIsRetriedAfterAGrowingPauseUnderTheSameID(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.cause("x", "x:end")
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
		w.sends(w.b, "x x:end")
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
		w.cause("x")
		w.b.release(arena)
		w.now.Add(leaseLength.Milliseconds() - 1)
		w.sends(w.b, "")
		w.now.Add(1)
		w.sends(w.b, "x")

		w.cause("y")
		w.sends(w.a, "")
		w.b.Wake(arena)
		testenv.Eventually(w.t, "the loop to send", func() bool {
			c, _ := w.b.claim(w.t.Context(), arena)
			return c.cursor == c.newest
		})
		w.b.Stop()
		w.cause("z")
		w.sends(w.a, "y z")
	})
}

func TestLeaseIsRenewedWhileAReceiverIsSlow(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.cause("x")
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
		w.cause("x", "x:end")
		w.during.Store(new(func(*http.Request) {
			for c := (claim{}); !c.ours && t.Context().Err() == nil; c, _ = w.b.claim(t.Context(), arena) {
				w.now.Add(leaseLength.Milliseconds())
			}
		}))
		w.sends(w.a, "x")
		w.sends(w.b, "x x:end")
	})
}

func TestChangedWebhookGoesOnAtOnceWhereItWas(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.cause("x", "x:end")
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
		w.sends(w.a, "x x:end")
	})
}

func TestRemovedWebhookForgetsWhatWaited(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.cause("x")
		w.update(api.FleetUpdate{Defaults: []string{"webhook"}})
		if _, exists := w.a.pass(t.Context(), arena); exists {
			t.Fatal("the webhook is still there")
		}
		w.setWebhook()
		w.cause("y")
		w.sends(w.a, "y")
	})
}

func TestAuditLogHoldsNoSecret(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		audit := fmt.Sprint(w.a.store.Client().XRange(t.Context(), "usher:{dev/arena}:audit", "-", "+").Val())
		if !strings.Contains(audit, "webhook") || strings.Contains(audit, "the secret") || strings.Contains(audit, "token") {
			t.Fatal(audit)
		}
	})
}

func TestEventThatFailsHoldsUpOnlyItsRoomAndTheNextSenderRepeatsNoOther(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.answer.Store(new(func(_ http.Header, event api.Event) int {
			if event.Room == "x" {
				return 500
			}
			return 200
		}))
		w.cause("x", "y", "x:end", "y:end")
		w.sends(w.a, "x y y:end")
		w.cause("z")
		w.sends(w.a, "z")
		if w.failure() == nil {
			t.Fatal("the events of other rooms hide the failure")
		}
		w.answer.Store(nil)
		w.now.Add(leaseLength.Milliseconds())
		w.sends(w.b, "x x:end")
		if f := w.failure(); f != nil {
			t.Fatalf("failure: %+v", f)
		}
	})
}

func TestReceiverThatIsDownGetsOneRequestAfterEachPause(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		const rooms = 40
		for i := range rooms {
			w.cause(fmt.Sprint("room", i))
		}
		w.status.Store(502)
		if tried := len(w.pass(w.a)); tried >= narrowest+downAfter {
			t.Fatalf("%d requests came before the first pause", tried)
		}
		for range 3 {
			w.sends(w.a, "")
			w.now.Add(longestPause.Milliseconds())
			if seen := w.pass(w.a); len(seen) != 1 {
				t.Fatalf("after a pause came %v", seen)
			}
		}
		w.status.Store(200)
		w.now.Add(longestPause.Milliseconds())
		if seen := w.pass(w.a); len(seen) != rooms || len(slices.Compact(seen)) != rooms || w.failure() != nil {
			t.Fatalf("the receiver saw %v, and the failure is %+v", seen, w.failure())
		}
	})
}

func TestEverySenderWaitsAsLongAsRetryAfterSays(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		const date = "Thu, 01 Jan 2015 00:00:00 GMT"
		for i, c := range []struct {
			status int
			header string
			pause  time.Duration
		}{{429, "120", 2 * time.Minute}, {503, "Thu, 01 Jan 2015 00:03:00 GMT", 3 * time.Minute}, {429, "99999999999999", time.Hour}} {
			w.answer.Store(new(func(header http.Header, _ api.Event) int {
				header.Set("Date", date)
				header.Set("Retry-After", c.header)
				return c.status
			}))
			x, y := fmt.Sprint("x", i), fmt.Sprint("y", i)
			w.cause(x)
			w.sends(w.a, x)
			w.answer.Store(nil)
			w.cause(y)
			w.sends(w.a, "")
			w.now.Add(c.pause.Milliseconds() - 1)
			w.sends(w.b, "")
			w.now.Add(1)
			w.sends(w.b, x+" "+y)
			w.b.release(arena)
		}
	})
}

func TestAnswerOf410PausesTheWebhookUntilItIsSetAgain(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.cause("x")
		w.status.Store(410)
		w.sends(w.a, "x")
		w.status.Store(200)
		w.cause("y")
		w.now.Add(time.Hour.Milliseconds())
		w.sends(w.a, "")
		w.sends(w.b, "")
		if f := w.failure(); f == nil || !strings.Contains(f.Error, "until the webhook is set again") || !f.Paused {
			t.Fatalf("failure: %+v", f)
		}
		w.setWebhook()
		w.sends(w.b, "x y")
	})
}

func TestFleetIsNotDeletedWithEventsThatItsWebhookFailsToTake(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.cause("before:end")
		w.status.Store(500)
		w.sends(w.a, "before:end")
		if err := w.a.registry.DeleteFleet(t.Context(), arena); !errors.Is(err, api.ErrFleetInUse) {
			t.Fatalf("got %v", err)
		}
		w.status.Store(200)
		w.now.Add(firstPause.Milliseconds())
		w.sends(w.a, "before:end")
		if err := w.a.registry.DeleteFleet(t.Context(), arena); err != nil {
			t.Fatal(err)
		}
	})
}
