package server

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestFullRedisRefusesWhatIsNewAndGoesOnWithTheRest(t *testing.T) {
	t.Parallel()
	if _, err := redisproc.Program(); err != nil {
		testenv.Missing(t, "redis-server", err)
	}
	server, err := redisproc.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	admin := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer admin.Close()
	// used_memory would not do, since Redis 8 counts in it what Lua has yet to collect.
	used := func() int {
		n, _ := strconv.Atoi(admin.InfoMap(t.Context(), "memory").Item("Memory", "used_memory_dataset"))
		return n
	}
	f := startFront(t, Config{RedisURL: server.URL()})
	f.do("PATCH "+fleet, `{"stale_after_ms":600000,"remove_after_ms":600000}`).is(200)
	beat := func(name, rest string) answer {
		return f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"`+name+`","capacity":8`+rest+`}]}`).is(200)
	}
	const large = 200
	for i := range large {
		beat(fmt.Sprint("large-", i), `,"private":true,"connect":{"string":"`+strings.Repeat("x", 4000)+`"}`)
	}
	beat("m", "")
	seat := decode[api.Reservation](f.do("POST "+fleet+"/reservations", `{"players":["early"]}`).is(201))
	key := f.newKey(api.KeyRequest{Name: "k", Role: api.RoleViewer})
	admin.ConfigSet(t.Context(), "maxmemory", "1")

	const full = "out of memory"
	beat("new", "").is(200, `"code":"unavailable"`, full)
	f.do("GET "+fleet+"/rooms/new", "").is(404)
	f.do("POST "+fleet+"/reservations", `{"players":["late"]}`).is(503, full)
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(503, full)
	f.do("POST /v1/keys", `{"name":"n","role":"viewer"}`).is(503, full)
	f.do("PATCH "+env+"/fleets/other", `{}`).is(503, full)

	for range 2 { // a changed report, and then the same
		beat("m", `,"players":["p1"]`).is(200, `"errors":[]`)
	}
	f.do("POST "+fleet+"/rooms/m/admit", `{"ticket":"`+seat.Tickets[0].Ticket+`"}`).is(200)
	f.do("DELETE "+fleet+"/rooms/m/players/p1", "").is(204)
	f.do("DELETE /v1/keys/"+key.ID, "").is(204)
	f.do("GET "+fleet+"/rooms/m", "").is(200, `"held":0`, `"early"`)
	f.do("DELETE "+fleet+"/rooms/large-0", "").is(202)
	beat("large-0", `,"phase":"ended"`)
	before := used()
	for i := 1; i < large; i++ {
		beat(fmt.Sprint("large-", i), `,"phase":"ended"`)
	}
	if freed := before - used(); freed < large*2000 {
		t.Errorf("removing %d rooms of 4 kB freed %d bytes", large, freed)
	}
	f.do("GET "+fleet, "").is(200, `"rooms":1,`)

	testenv.Eventually(t, "the operator to be told", func() bool {
		return strings.Contains(f.log.String(), full) && f.do("GET /metrics", "").has("usher_store_full 1")
	})

	admin.ConfigSet(t.Context(), "maxmemory", "0")
	f.do("POST "+fleet+"/reservations", `{"players":["late"]}`).is(201)
}
