package server

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const redAndBlue = `{"red":{"capacity":2},"blue":{"capacity":2},"watch":{"capacity":1,"spectators":true}}`

func TestBadTeamsAndQueriesAreRefusedByName(t *testing.T) {
	f := startFilled(t, "")
	for fields, cause := range map[string]string{
		`"where":{"mmr":{"between":[1,2]}}`: "between", `"where":{"mmr":{"gte":2,"lte":1}}`: "gte (2) is above lte (1)",
		`"where":{"mmr":{"gte":"high"}}`: ".gte", `"where":{"map":{"in":[]}}`: "is empty", `"version":"newest"`: "version", `"create":"yes"`: "create",
		`"create":{"capacity":3,"teams":` + redAndBlue + `}`: "create.capacity", `"allow_closed":true`: "allow_closed", `"team":"a b"`: "team",
		`"data":{"b":1}`: "not one of the players", `"data":{"a":` + jsonOf(4097) + `}`: "4096",
		`"create":{"attributes":{"q":5}},"where":{"q":{"gte":10}}`: "does not take", `"create":{"attributes":{"q":5}},"attributes":{"q":6}`: "does not take",
	} {
		f.do(reserveLine, `{"players":["a"],`+fields+`}`).is(400, cause)
	}
	f.do(deployLine, commandWith(`"capacity":5,"teams":`+redAndBlue)).is(400, "capacity: is 5")
	f.do(deployLine, commandWith(`"query":"a2s","teams":`+redAndBlue)).is(400, "teams: ")
	f.do(beatLine, roomWith(`"teams":`+redAndBlue)).is(200, "rooms[0].capacity: is 8")
	f.do(beatLine, roomWith(`"teams":{"a":{"capacity":4,"players":["p"]},"b":{"capacity":4,"players":["p"]}}`)).is(200, "on team")
	f.do("GET "+fleet+"/free-rooms?where=mmr", "").is(400, "where: ")
	f.do("GET "+fleet+"/instances/pod/commands?after=7", "").is(400, "after: ")
}

func TestTeamsAndQueriesAsEnginesWriteThem(t *testing.T) {
	f := startFront(t, Config{})
	f.do(beatLine, `{"instance":"pod","rooms":[{"name":"m","capacity":0,"attributes":{"mmr":1300.0,"ranked":"True","speed":1.50},
		"Teams":[{"Key":1,"Value":{"Capacity":"2","Players":["ada",""]}},{"Key":"watch","Value":{"Capacity":1.0,"bSpectators":1}}]}]}`).is(200, `"errors":[],"warnings":[]`)
	const where = `{"mmr":{"Gte":"1200","Lte":1500.0,"In":[],"Not":""},"ranked":{"in":true},"speed":{"in":[1.5],"not":2}}`
	f.do("GET "+fleet+"/free-rooms?version=any&where="+url.QueryEscape(where), "").is(200, `"name":"m"`)
	f.do(reserveLine, `{"players":["bo"],"Team":1,"version":"Any","bCreate":false,"where":`+where+`}`).is(201, `"team":"1"`, `"free":0`)
	f.do(beatLine, `{"instance":"pod","rooms":[{"name":"unity","teams":[{"name":"red","capacity":2,"players":["cy"],"isSpectator":false},
		{"name":"watch","capacity":1,"players":[],"isSpectator":true},{"name":"","capacity":0}]}]}`).is(200, `"errors":[],"warnings":[]`)
	f.do("GET "+fleet+"/rooms/unity", "").is(200, `"capacity":2,"players":1`, `"watch":{"capacity":1,"spectators":true`)
}

func TestHostedRoomIsMadeForItsQueryUpdatedAndBackedUp(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		f, reserve := startFilled(t, url), "POST "+hostedFleet+"/reservations"
		ask := func(player, more string) answer {
			return f.do(reserve, `{"players":["`+player+`"],"team":"red","data":{"`+player+`":[7]},"where":{"mmr":{"gte":100,"lte":201}}`+more+`}`)
		}
		made := decode[api.Reservation](ask("a", `,"create":{"config":{"map":"x"},"teams":`+redAndBlue+`}`).is(201, `"mmr":"150"`, `"team":"red"`, `"capacity":4`))
		room := hostedFleet + "/rooms/" + made.Room.Name
		f.do("PATCH "+room, `{"capacity":9}`).is(400, "teams")
		f.do("PATCH "+room, `{"private":true}`).is(204)
		f.do("GET /v1/envs/hosted/rooms?private=true", "").is(200, made.Room.Name, `"total":1`)
		ask("b", "").is(409, "no_room")
		f.do("PATCH "+room, `{"private":false,"attributes":{"mmr":120}}`).is(204)
		f.do("GET "+room, "").is(200, `"config":{"map":"x"}`, `"attributes":{"mmr":"120"}`)

		f.do("POST "+hostedFleet+"/deployments", commandWith(`"activate":"now","teams":`+redAndBlue)).is(201, `"capacity":4`)
		ask("b", "").is(409, "no_room")
		ask("b", `,"version":"any"`).is(201, made.Room.Name)
		f.do(reportLine("m"), idleMachine(), agentapi.TokenHeader, "token").is(200)
		f.do(createLine, `{"latencies":{"a":{"mars":5,"eu":20}}}`).is(201, `"region":"eu"`, `"watch"`)

		restored := startFront(t, Config{})
		restored.do("POST /v1/import", string(f.do("GET /v1/export", "").is(200).body)).is(200)
		restored.do("POST "+room+"/admit", `{"ticket":"`+made.Tickets[0].Ticket+`"}`).is(200, `"team":"red","data":[7]`)
	})
}

func TestUpdateOutranksAHostedServersReports(t *testing.T) {
	f, room := startFilled(t, ""), hostedFleet+"/rooms/set"
	process := decode[api.Room](f.do(createLine, `{"region":"eu","name":"set","attributes":{"map":"a","old":"x"}}`).is(201)).Instance
	beat := func(round int) {
		f.do("POST "+hostedFleet+"/heartbeat", fmt.Sprintf(`{"instance":%q,"rooms":[{"name":"set","capacity":8,"attributes":{"map":"a","old":"x","round":%d}}]}`, process, round)).is(200, `"errors":[]`)
	}
	beat(1)
	f.do("PATCH "+room, `{"capacity":3,"attributes":{"map":"b"}}`).is(204)
	beat(2)
	f.do("GET "+room, "").is(200, `"capacity":3`, `"attributes":{"map":"b","round":"2"}`)
	f.do("GET "+hostedFleet+"/free-rooms?attr.map=b&attr.round=2", "").is(200, `"name":"set"`)
	f.do("GET "+hostedFleet+"/free-rooms?attr.old=x", "").is(200, `"rooms":[]`)
}

func TestPublicListShowsOnlyWhatItWasOpenedFor(t *testing.T) {
	f := startFront(t, Config{Limits: Limits{PublicListsPerMinute: 12}})
	const list = "GET /v1/public/dev/arena/rooms"
	room := func(name, more string) string {
		return `{"name":"` + name + `","capacity":1,"attributes":{"map":"` + name + `","secret":"s3"},"connect":{"host":"203.0.113.7"}` + more + `}`
	}
	rooms := `{"instance":"pod","rooms":[` + strings.Join([]string{room("open", ""), room("full", `,"players":["ada"]`), room("hidden", `,"private":true`)}, ",") + `]}`
	for name, settings := range map[string]string{"arena": `{"attributes":["map"]}`, "direct": `{"connect":true}`, "closed": "null"} {
		f.do("PATCH "+env+"/fleets/"+name, `{"stale_after_ms":600000,"remove_after_ms":600000,"public_list":`+settings+`}`).is(200)
		f.do("POST "+env+"/fleets/"+name+"/heartbeat", rooms).is(200)
	}
	all := f.as("", list, "").is(200, `"total":2`, `"map":"full"`)
	for _, secret := range []string{"hidden", "ada", "s3", "203.0", "pod"} {
		if all.has(secret) || all.header.Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("%s is in %s, or %v has no CORS", secret, all.body, all.header)
		}
	}
	first := decode[api.PublicRoomPage](f.as("", list+"?sort=attr.map&limit=1", "").is(200, `"name":"full"`))
	f.as("", list+"?sort=attr.map&cursor="+*first.NextCursor, "").is(200, `"name":"open"`, `"next_cursor":null`)
	f.as("", list+"?min_free=1", "").is(200, `"total":1`)
	f.as("", list+"?q=pod", "").is(200, `"total":0`)
	f.as("", list+"?attr.secret=s3", "").is(400)
	f.as("", list+"?sort=attr.secret", "").is(400)
	f.as("", "GET /v1/public/dev/direct/rooms", "").is(200, "203.0.113.7")
	if closed, absent := f.as("", "GET /v1/public/dev/closed/rooms", "").is(404), f.as("", "GET /v1/public/dev/absent/rooms", "").is(404); !bytes.Equal(closed.body, absent.body) {
		t.Errorf("%s differs from %s", closed.body, absent.body)
	}
	testenv.Eventually(t, "the limit", func() bool { return f.as("", list, "").status == 429 })
}
