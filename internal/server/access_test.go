package server

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestFreshRoomBelongsToTheKeyThatMadeIt(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	own, other := f.newKey(api.KeyRequest{Name: "own", Role: "server"}).Key, f.newKey(api.KeyRequest{Name: "other", Role: "server"}).Key
	beat := func(key, fields string) answer {
		return f.as(key, "POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"m","capacity":8,`+fields+`}]}`)
	}
	const asItIs = `"session":"s","connect":{"host":"own.example"}`
	f.do("PATCH "+fleet, `{"beat_interval_ms":100,"stale_after_ms":600000,"remove_after_ms":600000}`).is(200)
	for range 3 {
		beat(own, asItIs).is(200, `"errors":[]`)
	}
	for _, fields := range []string{
		asItIs, asItIs + `,"players":["p"]`, `"session":"s","connect":{"host":"other.example"}`, `"session":"next"`, `"session":"s","phase":"ended"`, `"phase":"ended"`,
	} {
		beat(other, fields).is(200, "room_owned_by_other_instance", "another API key")
		f.do("GET "+fleet+"/rooms/m", "").is(200, "own.example", `"session":"s"`)
	}

	// That is how a server changes its key.
	f.do("PATCH "+fleet, `{"stale_after_ms":300}`).is(200)
	testenv.Eventually(t, "the stale room to pass to the other key", func() bool { return beat(other, `"session":"s"`).has(`"errors":[]`) })
}

func TestServerKeyCannotBeatAsAHostedProcess(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "")
	room := decode[api.Room](s.do("GET "+s.fleet()+"/rooms/m", ""))
	beat := `{"instance":"` + room.Instance + `","rooms":[{"name":"m","session":"` + room.Session + `","phase":"ended"}]}`
	s.as(s.newKey(api.KeyRequest{Name: "game", Role: "server"}).Key, "POST "+s.fleet()+"/heartbeat", beat).is(403)
	s.do("GET "+s.fleet()+"/rooms/m", "").is(200, `"status":"active"`)
}

func TestViewerReadsNoSecretOnAnyRoute(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "")
	s.do("PATCH "+s.fleet()+"/rooms/m", `{"config":{"password":"hush-config"}}`)
	s.do("POST "+s.fleet()+"/deployments", `{"command":["./server","--token","hush-argument"],"env":{"KEY":"hush-env"}}`).is(201)
	s.do("PATCH "+fleet, `{"webhook":{"url":"https://hooks.example/hush-path?hush-query","secret":"hush-the-webhook's-secret"}}`).is(200)
	var ofAdmin strings.Builder
	for _, line := range append(s.reads(), "GET "+env+"/rooms", "GET /metrics") {
		ofAdmin.Write(s.do(line, "").body)
		// A lobby's config is for its players, who have no key at all.
		if a := s.as(s.viewer, line, ""); a.has("hush") && !strings.HasPrefix(line, "GET /lobby/") {
			t.Errorf("%s shows a viewer %s", line, a.body)
		}
	}
	for _, secret := range []string{"hush-config", "hush-argument", "hush-env", "hush-path"} {
		if !strings.Contains(ofAdmin.String(), secret) {
			t.Errorf("no route shows an admin %s", secret)
		}
	}
}

func TestEmptyFilterInAQueryIsRefused(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	f.do("POST "+fleet+"/drain", `{"region":"eu"}`).is(202)
	for _, line := range []string{
		"DELETE " + fleet + "/drain?instance=", "DELETE " + fleet + "/drain?region=%20", "POST " + fleet + "/drain?version=0",
		"GET " + env + "/rooms?fleet=", "GET " + env + "/rooms?instance=", "GET " + fleet + "/free-rooms?region=",
	} {
		_, query, _ := strings.Cut(line, "?")
		name, _, _ := strings.Cut(query, "=")
		f.do(line, "").is(400, name)
	}
	if drains := decode[api.Fleet](f.do("GET "+fleet, "")).Drains; len(drains) != 1 || drains[0].Region != "eu" {
		t.Errorf("the drains are %+v", drains)
	}
}
