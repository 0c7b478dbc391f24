package server

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const hookSecret = "whsec_dGhlIHNlY3JldCBvZiB0aGVzZSB0ZXN0cw=="

func hookSetting(url, secret string) string {
	body, _ := json.Marshal(api.FleetUpdate{Webhook: &api.Webhook{URL: url, Secret: secret}})
	return string(body)
}

// hookReceiver checks each request's signature, and keeps the events that it took.
type hookReceiver struct {
	url   string
	mu    sync.Mutex
	taken []api.Event
}

func newHookReceiver(t *testing.T, status func(*http.Request) int) *hookReceiver {
	r := new(hookReceiver)
	verifier, _ := standardwebhooks.NewWebhook(hookSecret)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // its sender has stopped
		}
		var event api.Event
		if err := verifier.Verify(body, request.Header); err != nil || json.Unmarshal(body, &event) != nil {
			t.Errorf("%s: %v", body, err)
		}
		code := status(request)
		if w.WriteHeader(code); code == 200 {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.taken = append(r.taken, event)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// await returns the events taken, by id, once there are so many. Those of a room must have come in that order.
func (r *hookReceiver) await(t *testing.T, count int) (events []api.Event) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(count, " events"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		seen := map[string]bool{}
		events = slices.DeleteFunc(slices.Clone(r.taken), func(e api.Event) (repeated bool) {
			repeated, seen[e.ID] = seen[e.ID], true
			return repeated
		})
		return len(events) >= count
	})
	last := map[string]string{}
	for _, e := range events {
		if eventid.Compare(e.ID, last[e.Room]) < 0 {
			t.Fatalf("of room %s, %s came after %s", e.Room, e.ID, last[e.Room])
		}
		last[e.Room] = e.ID
	}
	slices.SortFunc(events, func(a, b api.Event) int { return eventid.Compare(a.ID, b.ID) })
	return events
}

func TestFailingWebhookShowsOnTheFleetWithoutSecretsAndLosesNothing(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		var status atomic.Int64
		status.Store(500)
		receiver := newHookReceiver(t, func(r *http.Request) int {
			if _, password, _ := r.BasicAuth(); password != "hunter2" {
				return 401
			}
			return int(status.Load())
		})
		f := startFront(t, Config{RedisURL: url, WebhookAllowPrivate: true})
		f.keepRoomsFresh()
		f.makeRooms("before", 2)
		set := f.do("PATCH "+fleet, hookSetting(strings.Replace(receiver.url, "//", "//me:hunter2@", 1), hookSecret)).is(200, "//me:xxxxx@")
		f.makeRooms("after", 120)
		testenv.Eventually(t, "the failure", func() bool { return f.do("GET "+fleet, "").has("the receiver answered 500") })
		shown := string(set.body) + string(f.do("GET "+env+"/fleets", "").body)

		status.Store(200)
		sameEvents(t, receiver.await(t, 120), f.listedEvents()[2:])
		f.do("GET "+fleet, "").is(200, `"webhook_failure":null`)
		if shown += f.log.String(); strings.Contains(shown, "hunter2") || strings.Contains(shown, hookSecret[6:]) {
			t.Fatalf("a secret shows in %s", shown)
		}
		f.do("PATCH "+fleet, `{"webhook":null}`).is(200, `"webhook":null`)
	})
}

func TestStuckReceiverHoldsUpNoOtherFleetNorShutdown(t *testing.T) {
	t.Parallel()
	var waiting atomic.Int64
	stuck := newHookReceiver(t, func(r *http.Request) int {
		waiting.Add(1)
		<-r.Context().Done()
		return 500
	})
	healthy := newHookReceiver(t, func(*http.Request) int { return 200 })
	f := startFront(t, Config{WebhookAllowPrivate: true})
	const stuckFleets = 20
	for i := range stuckFleets {
		f.do(fmt.Sprint("PATCH ", fleet, i), hookSetting(stuck.url, hookSecret)).is(200)
		f.do(fmt.Sprint("POST ", fleet, i, "/heartbeat"), oneRoom).is(200)
	}
	testenv.Eventually(t, "the stuck requests", func() bool { return waiting.Load() >= stuckFleets })
	f.do("PATCH "+fleet, hookSetting(healthy.url, hookSecret)).is(200)
	f.makeRooms("a", 3)
	healthy.await(t, 3)
	f.stop()
}

func TestTwoFrontEndsSendEveryEventAndOneGoesOnWhenTheOtherStops(t *testing.T) {
	t.Parallel()
	receiver := newHookReceiver(t, func(*http.Request) int { return 200 })
	config := Config{RedisURL: testenv.RedisURL(t), WebhookAllowPrivate: true}
	first := startFront(t, config)
	first.keepRoomsFresh()
	first.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200)
	first.makeRooms("a", 1)
	receiver.await(t, 1)

	second := startFront(t, config)
	second.makeRooms("b", 200)
	receiver.await(t, 50)
	first.stop()
	second.makeRooms("c", 10)
	sameEvents(t, receiver.await(t, 211), second.listedEvents())
}

func TestBadWebhookIsRefusedByFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	// The fleet has no events, so nothing is sent even if one of these is taken.
	f := startFront(t, Config{})
	const url = "https://receiver.invalid/"
	for body, want := range map[string]string{
		`{"webhook":{}}`:                                 "webhook.url: is required",
		hookSetting(url, ""):                             "webhook.secret: is required",
		hookSetting(url, "whsec_hunter2"):                "webhook.secret: starts with whsec_",
		hookSetting(url, "hunter2\n"):                    "webhook.secret: holds a control",
		hookSetting(url, strings.Repeat("hunter2", 50)):  "webhook.secret: is 350 bytes",
		hookSetting("ftp://me:hunter2@x.invalid", "s"):   "webhook.url: is not of the form",
		hookSetting("http://me:hunter2%@x.invalid", "s"): "webhook.url: is not of the form",
		hookSetting(url+"a b", "s"):                      "webhook.url: is not of the form",
		hookSetting("http://x.invalid:70000", "s"):       "webhook.url: has a port",
		hookSetting(url, "s"):                            "webhook.secret: has a key of fewer than 16 bytes",
		hookSetting(url, "hunter2hunter2!"):              "webhook.secret: has a key of fewer than 16 bytes",
		hookSetting(url, "whsec_ZmlmdGVlbi1ieXRlcy4u"):   "webhook.secret: has a key of fewer than 16 bytes",
		hookSetting(f.URL, "s"):                          "--webhook-allow-private",
	} {
		if a := f.do("PATCH "+fleet, body).is(400, want); a.has("hunter2") {
			t.Errorf("%s repeats a secret", a.body)
		}
	}
	f.do("GET "+fleet, "").is(404)
}

func TestOnlyAnAdminSeesMoreOfAWebhookThanItsHost(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	f.do("PATCH "+fleet, hookSetting("https://hunter2:pw@receiver.invalid:8443/hunter2?token=hunter2#hunter2", "sixteen bytes..!")).is(200)
	for _, line := range []string{"GET " + fleet, "GET " + env + "/fleets"} {
		f.do(line, "").is(200, "/hunter2?token=hunter2")
		a := f.as(f.newKey(api.KeyRequest{Name: "k", Role: api.RoleViewer}).Key, line, "").is(200)
		if a.is(200, `"url":"https://receiver.invalid:8443"`).has("hunter2") {
			t.Errorf("%s shows %s", line, a.body)
		}
	}
}

func TestWebhookHasSeveralRoomsInFlightAndEachInOrder(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		// 500 events a second at 20 ms each take 10 at once. After a start, none is answered until there are more.
		const start, wanted, rooms = 50, 16, 100
		var came, waiting atomic.Int64
		enough := make(chan struct{})
		reach := sync.OnceFunc(func() { close(enough) })
		receiver := newHookReceiver(t, func(r *http.Request) int {
			if came.Add(1) <= start {
				return 200
			}
			defer waiting.Add(-1)
			if waiting.Add(1) == wanted {
				reach()
			}
			select {
			case <-enough:
				return 200
			case <-r.Context().Done():
				return 500
			}
		})
		f := startFront(t, Config{RedisURL: url, WebhookAllowPrivate: true})
		f.keepRoomsFresh()
		f.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200)
		for i := range rooms / 10 {
			f.playMatches(fmt.Sprint("m", i, "-"), 10, 1)
		}
		sameEvents(t, receiver.await(t, 2*rooms), f.listedEvents())
	})
}

func TestWebhookThatIsGoneShowsAsPausedAndGoesOnWhenSetAgain(t *testing.T) {
	t.Parallel()
	var status atomic.Int64
	status.Store(410)
	receiver := newHookReceiver(t, func(*http.Request) int { return int(status.Load()) })
	f := startFront(t, Config{WebhookAllowPrivate: true})
	f.keepRoomsFresh()
	f.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200)
	f.makeRooms("a", 1)
	testenv.Eventually(t, "the failure", func() bool { return f.do("GET "+fleet, "").has("the receiver answered 410") })
	f.do("GET "+fleet, "").is(200, `"paused":true`)
	status.Store(200)
	f.do("PATCH "+fleet, hookSetting(receiver.url, hookSecret)).is(200, `"webhook_failure":null`)
	sameEvents(t, receiver.await(t, 1), f.listedEvents())
}
