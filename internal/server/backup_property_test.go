package server

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// offers has a request for each place where the API takes free text or JSON, and each place has its own
// request, so that a refusal keeps no other from being tried. <text> is a string, and <json> any value.
var offers = []string{
	`POST F/heartbeat {"instance":<text>,"rooms":[{"name":"instance","capacity":4}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"session","session":<text>,"capacity":4}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"players","capacity":4,"players":[<text>]}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"state","capacity":4,"studio_state":<text>}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"value","capacity":4,"attributes":{"motd":<text>}}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"key","capacity":4,"attributes":{<text>:"x"}}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"typed","capacity":4,"attributes":{"n":<json>}}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"connect","capacity":4,"connect":{"string":<text>}}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"extra","capacity":4,"connect":{"steam_id":<json>}}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"over","session":<text>,"phase":"ended"},{"name":"won","session":"s","phase":"ended","result":<json>}]}`,
	`POST F/heartbeat {"instance":"pod","rooms":[{"name":"held","capacity":4},{"name":"removed","capacity":4}]}`,
	`POST F/reservations {"room":"held","players":[<text>]}`,
	`DELETE F/rooms/removed/players/<path>`,
	`POST F/drain {"instance":<text>}`,
	`POST /v1/keys {"role":"viewer","name":<text>}`,
	`POST H/deployments {"command":["game",<text>]}`,
	`POST H/deployments {"command":["game"],"env":{"A":<text>}}`,
	`POST H/deployments {"command":["game"],"labels":{"a":<text>}}`,
	`POST H/deployments {"command":["game"],"labels":{<text>:"a"}}`,
	`POST H/rooms {"region":"eu","name":"config","config":<json>}`,
	`POST H/rooms {"region":"eu","name":"asleep","attributes":{"motd":<text>}}`,
	`DELETE H/rooms/asleep/players/<path>`,
	`POST H/rooms/asleep/suspend`,
	// This comes last, so that it has nothing to deliver.
	`PATCH F {"webhook":{"url":"https://hooks.example/<path>","secret":"the-secret-of-the-webhook"}}`,
}

// survivesABackup offers a text and a value everywhere, and holds an imported copy against the original.
func survivesABackup(t *testing.T, from, to, text, value string) {
	const hosted = env + "/fleets/hosted"
	before, after := startFront(t, Config{RedisURL: from}), startFront(t, Config{RedisURL: to})
	for _, path := range []string{fleet, hosted} {
		before.do("PATCH "+path, `{`+longTimes+`}`).is(200)
	}
	before.do("POST "+hosted+"/deployments", `{"command":["game"],"activate":"now","start_timeout_ms":600000}`).is(201)
	before.do("POST /v1/machines/"+machineID+"/report", machineReport(""), agentapi.TokenHeader, machineToken).is(200)
	paths := strings.NewReplacer(" F", " "+fleet, " H", " "+hosted, "<path>", url.PathEscape("x"+text))
	bodies := strings.NewReplacer("<text>", store.JSON(text), "<json>", value, "<path>", url.PathEscape(text))
	for _, offer := range offers {
		words := append(strings.SplitN(offer, " ", 3), "")
		if a := before.do(paths.Replace(words[0]+" "+words[1]), bodies.Replace(words[2])); a.status >= 500 {
			t.Fatalf("%s: %d %s", offer, a.status, a.body)
		}
	}
	after.do("POST /v1/import", string(before.do("GET /v1/export", "").is(200).body)).is(200)

	reads := []string{"/v1/keys", env + "/audit", env + "/rooms", env + "/rooms?status=suspended", fleet + "/free-rooms?attr.motd=" + url.QueryEscape(text)}
	for _, path := range []string{fleet, hosted} {
		reads = append(reads, path, path+"/events", path+"/deployments", path+"/rooms/config", path+"/rooms/asleep")
	}
	rooms := decode[api.RoomPage](before.do("GET "+env+"/rooms?fleet=arena", "")).Rooms
	for _, room := range rooms {
		reads = append(reads, fleet+"/rooms/"+room.Name)
	}
	if len(rooms) < 2 {
		t.Fatalf("only %d rooms were taken", len(rooms))
	}
	for _, path := range reads {
		if was, is := before.do("GET "+path, ""), after.do("GET "+path, ""); !reflect.DeepEqual(timeless(was), timeless(is)) {
			t.Errorf("%s:\nbefore %d %.3000s\n after %d %.3000s", path, was.status, was.body, is.status, is.body)
		}
	}
}

var awkwardTexts = []string{"a\nb", "\r\n", "\t", "\x00", "\x1d", "\x1e", "\x1f", "\x7f", " ", `"`, `\`, "=", "|", "{}", "é", "\u2028", "\ufeff", "😀", "5.0", "True", "null", "proc_"}

func anyText() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(awkwardTexts), rapid.StringN(1, 8, -1)), 1, 3), func(parts []string) string { return strings.Join(parts, "") })
}

func anyJSON() *rapid.Generator[string] {
	scalars := rapid.OneOf(
		rapid.SampledFrom([]string{"[]", "{}", "null", "false", "-0", "1.10", "1e400", "76561198000000001", `"\ud800"`, `"\u0000"`, "{\n\t\"a\": [ ]\r\n}", `{"a":1,"a":2}`}),
		rapid.Map(anyText(), func(text string) string { return store.JSON(text) }),
	)
	return rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(rapid.SampledFrom([]string{"%s", "[%s]", `{"k":{"l":[%s]}}`}).Draw(t, "shape"), scalars.Draw(t, "scalar"))
	})
}

func TestWhateverTheAPIAcceptsSurvivesExportAndImport(t *testing.T) {
	t.Parallel()
	for seed, awkward := range awkwardTexts {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			survivesABackup(t, "", testenv.Standalone(t).URL(), "a"+awkward+"z", anyJSON().Example(seed))
		})
		t.Run(fmt.Sprint(seed, " drawn"), func(t *testing.T) {
			survivesABackup(t, testenv.Standalone(t).URL(), "", anyText().Example(seed), anyJSON().Example(-seed-1))
		})
	}
}

func FuzzBackup(f *testing.F) {
	f.Add("a\nb", `{"a":[1.0,"\u001f"]}`)
	f.Fuzz(func(t *testing.T, text, value string) {
		if json.Valid([]byte(value)) {
			survivesABackup(t, "", "", text, value)
		}
	})
}
