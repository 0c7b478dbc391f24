package server

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func TestAnyPlayerIDSurvivesEveryRoute(t *testing.T) {
	f := startFront(t, Config{})
	for _, id := range []string{"a/b", "a|b", "100%", "%2F", "..", "../drain", "a b+c?d#e", "ü😀", `"<b>\`} {
		quoted, _ := json.Marshal(id)
		path := strings.ReplaceAll(url.PathEscape(id), ".", "%2E")
		f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
		f.do("POST "+fleet+"/reservations", `{"players":[`+string(quoted)+`]}`).is(201)
		f.do("DELETE "+fleet+"/rooms/m/seats/"+path, "").is(204)
		f.do("GET "+env+"/players/"+path, "").is(200, `"seats":[]`)

		seat := decode[api.Reservation](f.do("POST "+fleet+"/reservations", `{"players":[`+string(quoted)+`]}`).is(201))
		admit := `{"ticket":"` + seat.Tickets[0].Ticket + `"}`
		if got := decode[api.Admission](f.do("POST "+fleet+"/rooms/m/admit", admit).is(200)); got.Player != id {
			t.Fatalf("%q was admitted as %q", id, got.Player)
		}
		f.do("GET "+env+"/players/"+path, "").is(200, `{"room":"arena/m","seat":"admitted"}`)
		f.do("DELETE "+fleet+"/rooms/m/players/"+path, "").is(204)
		f.do("POST "+fleet+"/rooms/m/admit", admit).is(403, "removed_from_room")
		if got := decode[api.Player](f.do("GET "+env+"/players/"+path, "").is(200, `"removed_from":["arena/m"]`)); got.Player != id {
			t.Fatalf("%q was looked up as %q", id, got.Player)
		}
	}
}

func TestRefusedSeatsHaveTheirStatus(t *testing.T) {
	f := startFront(t, Config{})
	reserve := "POST " + fleet + "/reservations"
	f.do(reserve, `{"players":["a"]}`).is(409, "no_room")
	f.do("GET /v1/envs", "").is(200, `"envs":[]`)
	f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","region":"eu","rooms":[{"name":"m","capacity":2,"attributes":{"level":3}}]}`).is(200)
	f.do(reserve, `{"players":[]}`).is(400, "players")
	f.do(reserve, `{"player":"a"}`).is(400, `\"player\" is not a known field`)
	f.do(reserve, `{"players":["a"],"room":"none"}`).is(404, "room_not_found")
	f.do(reserve, `{"players":["a","b","c"],"room":"m"}`).is(409, "room_full")
	f.do("DELETE "+fleet+"/reservations/nonsense", "").is(404)

	engine := "\uFEFF" + `{"Players":[76561198000000001],"Attributes":{"level":3},"regions":{},"room":"","latencies":{"76561198000000001":{"eu":"12.5"}}}`
	clean := `{"players":["76561198000000001"],"attributes":{"level":"3"},"latencies":{"76561198000000001":{"eu":12.5}}}`
	first := f.do(reserve, engine, "Idempotency-Key", "k").is(201)
	f.do(reserve, clean, "Idempotency-Key", "k").is(201, string(first.body))
	f.do(reserve, `{"players":["b"]}`, "Idempotency-Key", "k").is(422, "idempotency_mismatch")

	f.do("POST "+fleet+"/rooms/m/admit", `{"ticket":"guess"}`).is(403, "ticket_invalid")
	f.do("DELETE "+fleet+"/rooms/m", "").is(202)
	f.do(reserve, `{"players":["a"],"room":"m"}`).is(409, "room_closed")
	f.do("POST "+fleet+"/rooms/m/admit", `{"ticket":"`+decode[api.Reservation](first).Tickets[0].Ticket+`"}`).is(403, "room_closed")
}
