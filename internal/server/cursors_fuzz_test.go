package server

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// startBare starts a front end for a fuzzer or a benchmark, which startFront cannot serve.
func startBare(tb testing.TB, redisURL string) *Server {
	s, err := Start(tb.Context(), Config{Listen: "127.0.0.1:0", AdminKey: adminKey, RedisURL: redisURL})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { s.Stop(context.Background()) })
	return s
}

// idleMachine is that of a machine that takes processes, and never starts them.
func idleMachine() string {
	plenty := api.Usage{Free: 1000}
	return store.JSON(agentapi.Report{Processes: []agentapi.ProcessReport{}, Machine: agentapi.Machine{
		Region: "eu", Runtime: api.RuntimeProcess, Host: "127.0.0.1", Fleets: []string{}, Ports: plenty, CPU: plenty, MemoryMB: plenty,
	}})
}

func reportLine(machine string) string {
	return "POST /v1/machines/" + agentapi.MachineID(machine, "token") + "/report"
}

const hostedFleet = "/v1/envs/hosted/fleets/arena"

var pagedLists = []struct{ path, parameter, field string }{
	{env + "/rooms?", "cursor", "rooms"},
	{env + "/rooms?sort=name&order=desc", "cursor", "rooms"},
	{env + "/players?", "cursor", "players"},
	{env + "/audit?", "cursor", "entries"},
	{fleet + "/events?", "cursor", "events"},
	{fleet + "/events?", "after", "events"},
	{hostedFleet + "/processes?", "cursor", "processes"},
	{hostedFleet + "/processes?status=all", "cursor", "processes"},
}

func (f *front) fillLists() {
	f.do("PATCH "+fleet, `{"stale_after_ms":86400000,"remove_after_ms":86400000}`).is(200)
	f.do(reportLine("m"), idleMachine(), agentapi.TokenHeader, "token").is(200)
	f.do("POST "+hostedFleet+"/deployments", `{"command":["game"]}`).is(201)
	for i := range 3 {
		f.do("POST "+fleet+"/heartbeat", fmt.Sprintf(`{"instance":"pod","rooms":[{"name":"m%d","capacity":%[1]d,"players":["p%[1]d"]}]}`, i)).is(200)
		f.do(fmt.Sprintf("POST %s/rooms/m%d/drain", fleet, i), "").is(202)
		f.do("POST "+hostedFleet+"/processes", `{"region":"eu"}`).is(201)
	}
}

type listItem struct{ ID, Player, Action, Target string }

func pageOf(a answer, field string) (items []listItem, next string) {
	page := decode[map[string]json.RawMessage](a.is(200))
	json.Unmarshal(page[field], &items)
	json.Unmarshal(page["next_cursor"], &next)
	return items, next
}

func FuzzCursorGivesTheRestOfItsListOr400AndIDsStayText(f *testing.F) {
	for list := range pagedLists {
		for _, seed := range []string{
			"", "0", "0-0", "999999999999999999-999999999999999999", "1-1_arena", "0.0000000000000.x", "1.9999999999999.x", "(+ \x00/..%",
			`{"o":"players","d":true,"k":{"n":0.5,"i":"arena/m1"}}`, `{"o":"player","k":{"i":"p1"}}`, `{"\`, `{"o":"\u`, `{"k":{"\u`, "0123456789ab.m1",
		} {
			f.Add(uint8(list), seed, uint8(len(seed)))
		}
	}
	server, client := startBare(f, ""), &http.Client{Timeout: time.Minute}
	var fill sync.Once
	f.Fuzz(func(t *testing.T, which uint8, text string, at uint8) {
		front := &front{Server: server, t: t, client: client}
		if fill.Do(front.fillLists); len(text) > limits.Head/4 {
			return
		}
		list := pagedLists[int(which)%len(pagedLists)]
		get := func(query string) answer { return front.do("GET "+list.path+"&"+query, "") }
		all, _ := pageOf(get(""), list.field)
		_, given := pageOf(get("limit=1"), list.field)
		cut := min(int(at), len(given))
		for _, cursor := range []string{given, text, base64.RawURLEncoding.EncodeToString([]byte(text)), given[:cut] + text + given[min(cut+len(text), len(given)):]} {
			a := get(list.parameter + "=" + url.QueryEscape(cursor))
			if a.status == 400 && cursor != given && (a.has("cursor: ") || a.has("after: ")) {
				continue
			}
			rest, _ := pageOf(a, list.field)
			if len(rest) > len(all) || !slices.Equal(rest, all[len(all)-len(rest):]) || cursor == given && given != "" && len(rest) != len(all)-1 {
				// The processes change their order once, when their machine is given up.
				if now, _ := pageOf(get(""), list.field); slices.Equal(now, all) && list.field != "processes" || len(rest) > len(all) {
					t.Fatalf("%s gives %v of %v", a.what, rest, all)
				}
			}
		}
		front.idStaysText(text)
	})
}

func (f *front) idStaysText(id string) {
	if id == "" {
		return
	}
	switch a := f.do("GET "+env+"/players/"+url.PathEscape(id), ""); {
	case limits.CheckID(id) != nil:
		a.is(400, "player: ")
	case decode[api.Player](a.is(200)).Player != id:
		f.t.Fatalf("the player %q comes back as %s", id, a.body)
	}
	if a := f.do("DELETE "+fleet+"/reservations/"+url.PathEscape(id), ""); !slices.Contains([]int{204, 400, 404}, a.status) {
		f.t.Fatalf("%s: %d %s", a.what, a.status, a.body)
	}
}
