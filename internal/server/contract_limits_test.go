package server

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// series joins n copies of a JSON text, in which # stands for the copy's number.
func series(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprintf("%05d", i))
	}
	return strings.Join(items, ",")
}

func letters(n int) string { return strings.Repeat("x", n) }

// jsonOf returns JSON of n bytes.
func jsonOf(n int) string { return `"` + letters(n-2) + `"` }

// sized is a request with something of a size, which takes the place of @ in its line and its body.
type sized struct {
	line, body string
	of         func(n int) string
}

func (s sized) at(n int) (line, body string) {
	return strings.ReplaceAll(s.line, "@", s.of(n)), strings.ReplaceAll(s.body, "@", s.of(n))
}

func each(item string) func(int) string { return func(n int) string { return series(n, item) } }

// less is for a size that counts some fixed bytes too.
func less(fixed int) func(int) string { return func(n int) string { return letters(n - fixed) } }

func number(n int) string { return fmt.Sprint(n) }

const (
	beatLine    = "POST " + fleet + "/heartbeat"
	reserveLine = "POST " + fleet + "/reservations"
	deployLine  = "POST " + fleet + "/deployments"
	createLine  = "POST " + hostedFleet + "/rooms"
)

func roomWith(fields string) string {
	return `{"instance":"pod","rooms":[{"name":"m","capacity":8,` + fields + `}]}`
}

func commandWith(fields string) string { return `{"command":["game"],` + fields + `}` }

// startFilled starts a front end with a room for any party in the region r00000, and a hosted room.
func startFilled(t *testing.T, url string) *front {
	f := startFront(t, Config{RedisURL: url})
	for _, path := range []string{fleet, hostedFleet} {
		f.do("PATCH "+path, `{"stale_after_ms":600000,"remove_after_ms":600000}`).is(200)
	}
	f.do(beatLine, `{"instance":"hall","region":"r00000","rooms":[{"name":"hall","capacity":1000}]}`).is(200)
	f.do("POST "+hostedFleet+"/deployments", commandWith(`"rooms_per_process":1000`)).is(201)
	f.do(reportLine("m"), idleMachine(), agentapi.TokenHeader, "token").is(200)
	f.do(createLine, `{"region":"eu","name":"h"}`).is(201)
	return f
}

func TestEachLimitWorksAndOneMoreIsRefusedByName(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n-3) + strings.Repeat("]", n-3) }
	limits := []struct {
		names string
		limit int
		sized
	}{
		{"config: ", 40 << 10, sized{createLine, `{"region":"eu","config":@}`, jsonOf}},
		{"config: ", 40 << 10, sized{"PATCH " + hostedFleet + "/rooms/h", `{"config":@}`, jsonOf}},
		{"name: ", 100, sized{createLine, `{"region":"eu","name":"@"}`, letters}},
		{"capacity: ", 10_000, sized{createLine, `{"region":"eu","capacity":@}`, number}},
		{"attributes: ", 32, sized{createLine, `{"region":"eu","attributes":{@}}`, each(`"#":"v"`)}},

		{"env", 64, sized{"POST /v1/envs/@/fleets/arena/heartbeat", oneRoom, letters}},
		{"fleet: ", 64, sized{"POST " + env + "/fleets/@/heartbeat", oneRoom, letters}},
		{"region: ", 64, sized{beatLine, `{"instance":"pod","region":"@"}`, letters}},
		{"instance: ", 128, sized{beatLine, `{"instance":"@"}`, letters}},
		{"rooms[0].name: ", 100, sized{beatLine, `{"instance":"pod","rooms":[{"name":"@","capacity":0}]}`, letters}},
		{"rooms[0].studio_state: ", 128, sized{beatLine, roomWith(`"studio_state":"@"`), letters}},
		{"rooms[0].players[0]: ", 128, sized{beatLine, roomWith(`"players":["@"]`), letters}},
		{"rooms[0].players: ", 10_000, sized{beatLine, roomWith(`"players":[@]`), each(`"p#"`)}},
		{"rooms[0].player_count: ", 10_000, sized{beatLine, roomWith(`"player_count":@`), number}},
		{"rooms[0].capacity: ", 10_000, sized{beatLine, `{"instance":"pod","rooms":[{"name":"m","capacity":@}]}`, number}},
		{"rooms[0].attributes: ", 32, sized{beatLine, roomWith(`"attributes":{@}`), each(`"#":"v"`)}},
		{"rooms[0].attributes: ", 4 << 10, sized{beatLine, roomWith(`"attributes":{"k":"@"}`), less(1)}},
		{"rooms[0].connect: ", 4 << 10, sized{beatLine, roomWith(`"connect":{"host":"h","string":"@"}`), less(1)}},
		{"rooms[0].session: ", 128, sized{beatLine, roomWith(`"session":"@"`), letters}},
		{"rooms[0].result: ", 40 << 10, sized{beatLine, roomWith(`"phase":"ended","result":@`), jsonOf}},
		{"nesting", 32, sized{beatLine, roomWith(`"phase":"ended","result":@`), nested}},
		{"rooms: ", 1000, sized{beatLine, `{"instance":"pod","rooms":[@]}`, each(`{"name":"r#","capacity":0}`)}},
		{"the body is over", 4 << 20, sized{beatLine, `{"instance":"pod","pad":"@"}`, less(len(`{"instance":"pod","pad":""}`))}},

		{"players: ", 100, sized{reserveLine, `{"players":[@]}`, each(`"q#"`)}},
		{"players[0]: ", 128, sized{reserveLine, `{"players":["@"]}`, letters}},
		{"regions: ", 100, sized{reserveLine, `{"players":["a"],"regions":[@]}`, each(`"r#"`)}},
		{"latencies: ", 100, sized{reserveLine, `{"players":["b"],"latencies":{"b":{@}}}`, each(`"r#":20`)}},
		{"player: ", 128, sized{"GET " + env + "/players/@", "", letters}},
		{"limit: ", 1000, sized{"GET " + env + "/rooms?limit=@", "", number}},
		{"name: ", 128, sized{"POST /v1/keys", `{"name":"@","role":"viewer"}`, letters}},

		{"command: ", 256, sized{deployLine, `{"command":[@]}`, each(`"a"`)}},
		{"command: ", 64 << 10, sized{deployLine, `{"command":["@"]}`, letters}},
		{"env: ", 256, sized{deployLine, commandWith(`"env":{@}`), each(`"V#":"v"`)}},
		{"env: ", 64 << 10, sized{deployLine, commandWith(`"env":{"V":"@"}`), less(1)}},
		{"labels: ", 32, sized{deployLine, commandWith(`"labels":{@}`), each(`"#":"v"`)}},
		{"labels: ", 8 << 10, sized{deployLine, commandWith(`"labels":{"k":"@"}`), less(1)}},
		{"extra_ports: ", 16, sized{deployLine, commandWith(`"extra_ports":[@]`), each(`{"name":"p#"}`)}},
		{"rooms_per_process: ", 10_000, sized{deployLine, commandWith(`"rooms_per_process":@`), number}},
	}
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFilled(t, url)
		for _, c := range limits {
			if a := f.do(c.at(c.limit)); a.status > 299 || a.has(`"code"`) {
				t.Errorf("%s%d itself: %d %.300s", c.names, c.limit, a.status, a.body)
			}
			// A beat refuses a room in its errors, with 200.
			a := f.do(c.at(c.limit + 1))
			if !a.has(`"message":"`+c.names) && !a.has("the "+c.names) || !a.has("invalid_request") && a.status != 413 || a.status == 200 && !strings.HasPrefix(c.names, "rooms[") {
				t.Errorf("%s%d and one more: %d %.300s", c.names, c.limit, a.status, a.body)
			}
		}
		f.do(reserveLine, `{"players":["c"]}`, "Idempotency-Key", letters(255)).is(201)
		f.do(reserveLine, `{"players":["c"]}`, "Idempotency-Key", letters(256)).is(400, "Idempotency-Key: ")
	})
}

func TestHeadOf16KiBWorksAndOneByteMoreIsRefused(t *testing.T) {
	f := startFront(t, Config{})
	const head = "GET /healthz HTTP/1.1\r\nHost: usher\r\nConnection: close\r\nX-Pad: %s\r\n\r\n"
	for size, want := range map[int]string{16 << 10: "HTTP/1.1 200", 16<<10 + 1: "the URL and headers are over"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(f.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, head, letters(size-len(head)+len("%s")))
		if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), want) {
			t.Errorf("%d bytes: %q", size, reply)
		}
		conn.Close()
	}
}

// skipUnlessAllLimits leaves a limit that takes many thousands of requests to `make limits`.
func skipUnlessAllLimits(t *testing.T) {
	if os.Getenv("USHER_ALL_LIMITS") == "" {
		t.Skip("`make limits` runs this")
	}
}

func TestEachCountIsReachedAndOneMoreIsRefused(t *testing.T) {
	for _, c := range []struct {
		what  string
		limit int
		code  api.Code
		sized
	}{
		{"environments", 100, api.ErrTooManyFleets, sized{"PATCH /v1/envs/e@/fleets/arena", `{"max_rooms":1}`, number}},
		{"fleets", 1000, api.ErrTooManyFleets, sized{"PATCH " + env + "/fleets/f@", `{"max_rooms":1}`, number}},
		{"drains", 1000, api.ErrTooManyDrains, sized{"POST " + fleet + "/drain", `{"instance":"i@"}`, number}},
		{"keys", 10_000, api.ErrTooManyKeys, sized{"POST /v1/keys", `{"name":"k@","role":"viewer"}`, number}},
		{"machines", 10_000, api.ErrTooManyMachines, sized{"@", idleMachine(), func(n int) string { return reportLine(fmt.Sprint("m", n)) }}},
		{"players", 10_000, api.ErrTooManyRemovals, sized{"DELETE " + fleet + "/rooms/m/players/p@", "", number}},
	} {
		t.Run(c.what, func(t *testing.T) {
			if c.limit > 100 {
				skipUnlessAllLimits(t)
			}
			f := startFront(t, Config{RedisURL: testenv.Redis(t).URL()})
			if c.code == api.ErrTooManyRemovals {
				f.do("PATCH "+fleet, `{"stale_after_ms":3600000,"remove_after_ms":3600000}`).is(200)
				f.do(beatLine, oneRoom).is(200)
			}
			send := func(n int) answer {
				line, body := c.at(n)
				return f.do(line, body, agentapi.TokenHeader, "token")
			}
			for n := range c.limit {
				if a := send(n); a.status > 299 {
					t.Fatalf("number %d: %d %s", n+1, a.status, a.body)
				}
			}
			send(c.limit).is(409, string(c.code), fmt.Sprint(c.limit, " ", c.what))
		})
	}
}

func TestFleetKeepsItsNewest100000EventsAndAuditEntries(t *testing.T) {
	skipUnlessAllLimits(t)
	const limit, more = 100_000, 2000
	f := startFront(t, Config{RedisURL: testenv.Redis(t).URL()})
	for n := range limit + more {
		f.do("PATCH "+fleet, fmt.Sprintf(`{"stale_after_ms":3600000,"remove_after_ms":3600000,"max_rooms":%d}`, 2*limit+n)).is(200)
	}
	for n := range (limit + more) / 1000 {
		f.do(beatLine, `{"instance":"pod","rooms":[`+series(1000, fmt.Sprintf(`{"name":"r%d-#","capacity":0}`, n))+`]}`).is(200)
	}
	for path, field := range map[string]string{fleet + "/events": "events", env + "/audit": "entries"} {
		kept := 0
		for cursor, more := "", true; more; more = cursor != "" {
			var items []listItem
			items, cursor = pageOf(f.do("GET "+path+"?limit=1000&cursor="+cursor, ""), field)
			kept += len(items)
		}
		// Redis trims a stream by whole nodes.
		if kept < limit || kept > limit+more/2 {
			t.Errorf("%s has %d", path, kept)
		}
	}
}
