package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestSetChangesOnlyTheSettingsThatItNames(t *testing.T) {
	s := realShell(t)
	f := decoded[api.Fleet](s, "fleets set arena --beat-interval 1s --stale-after 2s --remove-after 3s --hold 4s --admit 5s "+
		"--reconnect 6s --room-lifetime 7s --drain 8s --empty-timeout 9s --max-rooms 10000 --suspended-ttl 11s")
	for i, got := range []int64{f.BeatIntervalMS, f.StaleAfterMS, f.RemoveAfterMS, f.HoldMS, f.AdmitMS, f.ReconnectMS, f.RoomLifetimeMS, f.DrainMS, f.EmptyTimeoutMS, f.MaxRooms, f.SuspendedTTLMS} {
		if got != int64(i+1)*1000 {
			t.Errorf("setting %d is %d", i, got)
		}
	}
	s.ok("fleets set arena --hold default --reconnect 0")
	s.has(s.ok("fleets show arena"), "hold 15s admit 5s reconnect 0 room-lifetime 7s")
	s.has(s.ok("fleets"), "arena 0 0 0 0")
	s.ok("fleets delete arena")
	if fleets := decoded[api.FleetList](s, "fleets list").Fleets; len(fleets) != 0 {
		t.Fatal(fleets)
	}
}

func TestSetSaysWhenItMakesTheFleet(t *testing.T) {
	s := realShell(t)
	_, said := s.exits(0, "fleets set areba --hold 4s")
	s.has(said, "made the fleet areba, which dev did not have")
	if _, said = s.exits(0, "fleets set areba --hold 5s"); said != "" {
		t.Errorf("of a fleet that exists, it said %q", said)
	}
}

func TestWebhookIsSetWithItsSecretAndTakenAway(t *testing.T) {
	bodies := make(chan []byte, 1)
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			bodies <- must.Get(io.ReadAll(r.Body))
		}
		io.WriteString(w, "{}")
	}))
	defer recorder.Close()
	s := newShell(t, recorder.URL, "key")
	t.Setenv("USHER_WEBHOOK_SECRET", "whsec_1")
	for flags, want := range map[string]string{
		"--webhook https://hooks.test/usher": `{"webhook":{"url":"https://hooks.test/usher","secret":"whsec_1"}}`,
		"--webhook default":                  `{"webhook":null}`,
		"--hold 1s":                          `{"hold_ms":1000}`,
	} {
		s.ok("fleets set arena " + flags)
		if sent := string(<-bodies); sent != want {
			t.Errorf("%s sent %s", flags, sent)
		}
	}
}

func TestFleetDrainIsShownUntilItIsUndone(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m1", Capacity: 4})
	s.beat("arena", "us", api.Report{Name: "m2", Capacity: 4})
	s.ok("fleets drain arena --region eu --closes-in 1h")
	s.ok("fleets drain arena --instance pod-us")
	s.has(s.ok("fleets show arena"), "Drain all rooms in region eu, closes in", "Drain all rooms of instance pod-us")
	s.has(s.ok("fleets"), "draining")
	s.ok("fleets drain arena --undo --instance pod-us")
	if s.room("m1").Placement != api.PlacementDraining || s.room("m2").Placement != api.PlacementOpen {
		t.Fatal(s.room("m1"), s.room("m2"))
	}
	s.ok("fleets drain arena --undo")
	if drains := decoded[api.Fleet](s, "fleets show arena").Drains; len(drains) != 0 {
		t.Fatal(drains)
	}
}

func TestFailingWebhookIsShown(t *testing.T) {
	fleet := api.Fleet{Webhook: &api.Webhook{URL: "https://hooks.test"}, WebhookFailure: &api.WebhookFailure{Attempts: 4, Error: "answered 500"}}
	s := fakeShell(t, func() (int, any) { return 200, fleet })
	s.has(s.ok("fleets show arena"), "Webhook failing since", "attempt 4: answered 500", "webhook https://hooks.test")
	s.has(fleetNotes(fleet), "webhook failing")
}
