package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/httpapi"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const readers = "viewer matchmaker moderator deployer"

// calls has a request for each route, in an order in which all succeed, and
// the roles beside admin that the contract lets make it.
var calls = []struct{ route, body, roles string }{
	{"GET /healthz", "", "anyone"},
	{"GET /readyz", "", "anyone"},
	{"PATCH F", `{"max_rooms":5,"public_list":{"connect":true}}`, ""},
	{"POST F/heartbeat", oneRoom, "server"},
	{"POST F/reservations", `{"players":["p2"]}`, "matchmaker"},
	{"POST R/admit", `{"ticket":"TICKET"}`, "server"},
	{"DELETE F/reservations/{id}", "", "matchmaker"},
	{"POST R/drain", `{"closes_in_ms":600000}`, ""},
	{"POST F/drain", `{"region":"eu"}`, ""},
	{"POST R/players/{player}/kick", "", "moderator"},
	{"DELETE R/players/{player}", "", "moderator"},
	{"GET F/instances/{instance}/commands", "", "server"},
	{"GET /v1/public/{env}/{fleet}/rooms", "", "anyone"},
	{"OPTIONS /v1/public/{env}/{fleet}/rooms", "", "anyone"},
	{"GET /metrics", "", readers},
	{"GET R", "", readers},
	{"GET F/free-rooms", "", readers},
	{"GET F/events", "", readers},
	{"GET F", "", readers},
	{"GET E/rooms", "", readers},
	{"GET E/summary", "", readers},
	{"GET E/fleets", "", readers},
	{"GET /v1/envs", "", readers},
	{"GET E/players", "", readers},
	{"GET E/players/{player}", "", readers},
	{"POST F/webhook/test", "", ""},
	{"GET E/audit", "", ""},
	{"DELETE R/seats/{player}", "", "matchmaker"},
	{"DELETE R/removals/{player}", "", "moderator"},
	{"POST R/console", `{"line":"status"}`, ""},
	{"DELETE R/drain", "", ""},
	{"DELETE F/drain", "", ""},
	{"DELETE R", "", "matchmaker moderator"},
	{"POST F/saves", oneBuild, "agent"},
	{"POST F/builds", oneBuild, "deployer"},
	{"GET F/builds/{id}", "", "agent"},
	{"POST F/builds/{id}/run", "", "deployer"},
	{"POST F/deployments", `{"command":["game"],"env":{"TOKEN":"x"}}`, "deployer"},
	{"POST F/deployments/{version}/activate", "", "deployer"},
	{"PATCH F/deployments/{version}", `{"max_processes":50}`, "deployer"},
	{"GET F/deployments", "", readers},
	{"POST /v1/machines/{id}/report", machineReport(""), "agent"},
	{"POST F/rooms", `{"region":"eu","name":"hosted","config":{"map":"dust"}}`, "matchmaker"},
	{"POST /v1/machines/{id}/poll", `{}`, "agent"},
	{"POST /v1/machines/{id}/logs", `{"order":"logs x"}`, "agent"},
	{"GET R/connection", "", "matchmaker"},
	{"PATCH R", `{"config":{"map":"docks"}}`, "matchmaker"},
	{"POST R/suspend", "", "matchmaker"},
	{"GET R/placements", "", readers},
	{"GET F/processes", "", readers},
	{"GET F/processes/{id}", "", readers},
	{"GET F/processes/{id}/logs", "", readers},
	{"POST /v1/machines/{id}/last-log", `{"env":"dev","fleet":"arena","process":"PROCESS"}`, "agent"},
	{"POST F/processes", `{"region":"eu"}`, ""},
	{"GET F/processes/{id}/placements", "", readers},
	{"GET F/processes/{id}/usage", "", readers},
	{"DELETE F/processes/{id}", "", ""},
	{"GET /v1/regions", "", "anyone"},
	{"GET /v1/machines", "", readers},
	{"POST /v1/machines/{id}/drain", "", "agent"},
	{"DELETE /v1/machines/{id}/drain", "", ""},
	{"DELETE /v1/machines/{id}", "", ""},
	{"POST /v1/keys", `{"name":"k","role":"viewer","env":"dev","fleet":"arena"}`, ""},
	{"GET /v1/keys", "", ""},
	{"GET /v1/keys/self", "", readers + " server agent"},
	{"DELETE /v1/keys/{id}", "", ""},
	{"GET /v1/export", "", ""},
	{"POST /v1/import", emptyBackup, ""},
	{"DELETE F", "", ""},
}

var longForm = strings.NewReplacer(" E", " /v1/envs/{env}", " F", " /v1/envs/{env}/fleets/{fleet}", " R", " /v1/envs/{env}/fleets/{fleet}/rooms/{name}")

const machineToken = "the-token"

var machineID = agentapi.MachineID("box", machineToken)

func machineReport(processes string) string {
	return `{"machine":{"region":"eu","runtime":"process","host":"192.0.2.1","ping_port":8471,"ping_url":"ws://192.0.2.1:8471/ws","ports":{"free":100}},"processes":[` + processes + `]}`
}

func fillIn(route, id string) string {
	room := "m"
	if strings.Contains(route, "/machines/") {
		id = machineID
	} else if slices.Contains([]string{"GET R/connection", "PATCH R", "POST R/suspend", "GET R/placements"}, route) {
		room = "hosted"
	}
	return strings.NewReplacer("{env}", "dev", "{fleet}", "arena", "{name}", room, "{player}", "p1", "{instance}", "pod", "{version}", "1", "{id}", id).Replace(longForm.Replace(route))
}

func TestOpenAPIListsExactlyTheRoutes(t *testing.T) {
	var served, described, called []string
	for _, route := range httpapi.Routes() {
		served = append(served, route.Method+" "+route.Path)
		item := spec().Paths.Value(route.Path)
		if item == nil || item.GetOperation(route.Method) == nil {
			continue
		}
		operation := item.GetOperation(route.Method)
		if operation.Responses.Status(route.Status) == nil || (operation.Security != nil) != (route.Roles == nil) {
			t.Errorf("%s %s: its status or its need of a key is not as documented", route.Method, route.Path)
		}
	}
	for path, item := range spec().Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	for _, call := range calls {
		called = append(called, longForm.Replace(call.route))
	}
	for _, list := range [][]string{served, described, called} {
		slices.Sort(list)
	}
	if !slices.Equal(served, described) || !slices.Equal(served, called) {
		t.Fatalf("served:\n%v\ndescribed:\n%v\ncalled by the tests:\n%v", served, described, called)
	}
}

// Every reply is held against the documented one by the harness.
func TestEveryRouteSucceedsAsDocumented(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		f, id, ticket := startFront(t, Config{RedisURL: url}), "", ""
		for _, call := range calls {
			if call.route == "GET F/processes" {
				// A process that found no machine has a log which needs no agent.
				f.do("POST "+fleet+"/rooms", `{"region":"mars"}`).is(503, "no_capacity", "mars")
				id = decode[api.ProcessPage](f.do("GET "+fleet+"/processes?status=stopped", "")).Processes[0].ID
			}
			if call.route == "DELETE F" {
				f.do("GET "+env+"/rooms?status=suspended", "").is(200, `"name":"hosted"`)
				f.do("DELETE "+fleet+"/rooms/hosted", "").is(202)
				f.do("GET "+fleet+"/rooms/hosted", "").is(200, `"end_reason":"deleted"`, `"config":{"map":"docks"}`)
				f.do("GET "+fleet+"/rooms/hosted/connection", "").is(410, "room_destroyed")
				var stopped []string
				for _, p := range decode[api.ProcessPage](f.do("GET "+fleet+"/processes?status=stopping", "")).Processes {
					stopped = append(stopped, `{"env":"dev","fleet":"arena","id":"`+p.ID+`","status":"stopped","exit_code":143}`)
				}
				f.do(fillIn("POST /v1/machines/{id}/report", ""), machineReport(strings.Join(stopped, ",")), agentapi.TokenHeader, machineToken).is(200, "keep")
				f.do("DELETE "+fleet, "").is(409, "fleet_in_use")
				f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"m","phase":"ended","result":[1]},{"x":1}]}`).is(200, "warnings")
				f.do("GET "+fleet+"/events", "").is(200, `"result":[1]`)
			}
			if call.route == "POST F/builds/{id}/run" {
				// Its success takes a container machine, as in e2e/hosting.
				f.do(fillIn(call.route, id), "").is(503, "no_capacity", "--runtime container")
				continue
			}
			if call.route == "POST R/console" {
				// Its success takes an agent, as in e2e/hosting.
				f.do(fillIn(call.route, id), call.body).is(409, "not_hosted")
				continue
			}
			if call.route == "POST /v1/machines/{id}/last-log" {
				ours := decode[api.ProcessPage](f.do("GET "+fleet+"/processes?machine="+machineID, "")).Processes[0].ID
				f.do(fillIn(call.route, id), strings.Replace(call.body, "PROCESS", id, 1), agentapi.TokenHeader, machineToken).is(403, "not this machine's")
				call.body = strings.Replace(call.body, "PROCESS", ours, 1)
			}
			if call.route == "DELETE /v1/machines/{id}" {
				// Its success takes a machine that has gone silent, as in e2e/hosting.
				f.do(fillIn("POST /v1/machines/{id}/report", ""), machineReport(""), agentapi.TokenHeader, machineToken).is(200)
				f.do(fillIn(call.route, id), "").is(409, "machine_in_use")
				continue
			}
			if call.route == "POST F/webhook/test" {
				// Its success takes a receiver, as in e2e/dashboard.
				f.do(fillIn(call.route, id), "").is(404, "no webhook")
				continue
			}
			if call.route == "GET R" {
				f.do("POST "+fleet+"/heartbeat", oneRoom).is(200, `"do":"kick","player":"p1"`, `"do":"drain","cause":"operator","closes_in_ms":`)
			}
			a := f.do(fillIn(call.route, id), strings.Replace(call.body, "TICKET", ticket, 1), agentapi.TokenHeader, machineToken)
			if a.status >= 300 {
				t.Fatalf("%s: %d %s", call.route, a.status, a.body)
			}
			if a.status == 201 && call.route != "POST F/rooms" {
				made := decode[api.Reservation](a)
				if id = made.ID; made.Tickets != nil {
					ticket = made.Tickets[0].Ticket
				}
			}
		}
	})
}

func TestOnlyNullTakesARoomsConfigAway(t *testing.T) {
	f, room := startFront(t, Config{}), fleet+"/rooms/hosted"
	f.do("POST "+fleet+"/deployments", `{"command":["game"]}`).is(201)
	f.do(fillIn("POST /v1/machines/{id}/report", ""), machineReport(""), agentapi.TokenHeader, machineToken).is(200)
	f.do("POST "+fleet+"/rooms", `{"region":"eu","name":"hosted","config":[1]}`).is(201)
	for _, body := range []string{"", `{}`, `{"config":""}`, `{"confg":null}`} {
		f.do("PATCH "+room, body).is(400, "config")
	}
	f.do("GET "+room, "").is(200, `"config":[1]`)
	f.do("PATCH "+room, `{"config":null}`).is(204)
	if config := decode[api.Room](f.do("GET "+room, "")).Config; config != nil {
		t.Errorf("the config is still %s", config)
	}
}

func TestEveryRouteWithEveryRoleAndReach(t *testing.T) {
	f := startFront(t, Config{})
	for _, role := range []api.Role{"viewer", "server", "matchmaker", "agent", "moderator", "deployer", "admin"} {
		for _, reach := range [][2]string{{"", ""}, {"dev", "arena"}, {"prod", ""}, {"dev", "kart"}, {"", "kart"}} {
			key := f.newKey(api.KeyRequest{Name: "k", Role: role, Env: reach[0], Fleet: reach[1]}).Key
			for _, call := range calls {
				allowed := role == "admin" || strings.Contains(call.roles, string(role))
				switch _, path, _ := strings.Cut(call.route, " "); {
				case call.roles == "anyone":
					allowed = true
				case path == "/v1/export" || path == "/v1/import":
					allowed = allowed && reach == [2]string{}
				case path[0] == 'E':
					allowed = allowed && reach[0] != "prod"
				case path[0] != '/' || call.route == "POST /v1/keys" || strings.HasSuffix(path, "/last-log"):
					allowed = allowed && reach[0] != "prod" && reach[1] != "kart"
				}
				f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
				a := f.as(key, fillIn(call.route, "none"), call.body, agentapi.TokenHeader, machineToken)
				what := fmt.Sprintf("%s as %s of %v", call.route, role, reach)
				if refused := a.has(`"forbidden"`); refused == allowed || a.status == 401 || a.status >= 500 && !a.has("no_capacity") {
					t.Errorf("%s: %d %s", what, a.status, a.body)
				}
				if role != "admin" && role != "agent" && role != "deployer" && a.has("TOKEN") {
					t.Errorf("%s shows a deployment's env: %s", what, a.body)
				}
				if allowed && !strings.Contains(call.route, "/public/") && (reach[0] == "prod" || reach[1] == "kart") && (a.has("arena") || a.has(`"rooms":1`)) {
					t.Errorf("%s shows a fleet out of its reach: %s", what, a.body)
				}
			}
		}
	}
	for _, call := range calls {
		for _, key := range []string{"", "wrong", "usher_wrong"} {
			if a := f.as(key, fillIn(call.route, "none"), call.body); (a.status == 401) == (call.roles == "anyone") {
				t.Errorf("%s with the key %q: %d", call.route, key, a.status)
			}
		}
	}
}

func TestBadRequestsGetTheirCodeAndChangeNothing(t *testing.T) {
	f := startFront(t, Config{})
	beat := "POST " + fleet + "/heartbeat"
	f.do("GET /v1/nothing", "").is(404, "not_found")
	if allow := f.do("PUT "+fleet, "").is(405, "method_not_allowed").header.Get("Allow"); allow != "DELETE, GET, PATCH" {
		t.Errorf("Allow: %s", allow)
	}
	f.do(beat, oneRoom+strings.Repeat(" ", 4<<20+1-len(oneRoom))).is(413, "too_large")
	f.do(beat, strings.Repeat(" ", 40<<20)).is(413, "too_large")
	f.do(beat, oneRoom, "X-Long", strings.Repeat("x", 20<<10)).is(413, "headers")
	f.do(beat, oneRoom, "Content-Encoding", "gzip").is(400, "uncompressed")
	f.do(beat, strings.Repeat("[", 1<<20)).is(400, "nesting")
	f.do("POST "+env+"/fleets/a%2Fb/heartbeat", oneRoom).is(400, "fleet")
	f.do("POST /v1/envs/%2E%2E/fleets/arena/heartbeat", oneRoom).is(400, "env")
	f.do("GET "+fleet+"/rooms/..%2Fevents", "").is(400, "room")
	f.do("PATCH "+fleet, `{"stale_ms":1000}`).is(400, "stale_ms")
	f.do("PATCH "+fleet, `{"stale_after_ms":5000}`).is(400, "beat_interval_ms")
	f.do("POST /v1/keys", `{"name":"k","role":"root"}`).is(400, "role")
	for query, field := range map[string]string{"limit=0": "limit", "limit=1001": "limit", "min_free=x": "min_free", "regoin=eu": "regoin", "region=a&region=b": "region"} {
		f.do("GET "+fleet+"/free-rooms?"+query, "").is(400, field)
		f.do("GET "+env+"/rooms?"+query, "").is(400, field)
	}
	f.do("GET /v1/envs", "").is(200, `{"envs":[]}`)
	f.do("GET "+env+"/rooms", "").is(200, `"rooms":[]`, `"next_cursor":null`)
	f.do("GET "+fleet+"/events", "").is(200, `"events":[]`)

	f.do(beat, oneRoom+strings.Repeat(" ", 4<<20-len(oneRoom))).is(200, `"errors":[]`)
	for _, contentType := range []string{"", "text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x"} {
		f.do(beat, oneRoom, "Content-Type", contentType).is(200, `"errors":[]`)
	}
	f.do("PATCH "+fleet, "\uFEFF"+`{"Max_Rooms":"8.0","stale_after_ms":""}`).is(200, `"max_rooms":8`)
	f.do("PATCH "+fleet, `{"max_rooms":null}`).is(200, `"max_rooms":0`)
}
