package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// beatRoom reports the room m, with 8 seats and more fields.
func (f *front) beatRoom(fields string) answer {
	f.t.Helper()
	return f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","region":"eu","rooms":[{"name":"m","capacity":8,`+fields+`}]}`).is(200)
}

func (f *front) roomAfter(fields string) answer {
	f.t.Helper()
	f.beatRoom(fields).is(200, `"errors":[]`, `"warnings":[]`)
	return f.do("GET "+fleet+"/rooms/m", "")
}

func TestReportMeansTheSameInEachEnginesJSON(t *testing.T) {
	f := startFront(t, Config{})
	for want, forms := range map[string][]string{
		`"private":true`: {
			`"isPrivate":true`, `"bPrivate":true`, `"IsPrivate":"True"`, `"bIsPrivate":1`, `"is_private":1.0`, `"m_Private":true`, `"<IsPrivate>k__BackingField":true`,
		},
		`"attributes":{"mode":"ctf"}`: {
			`"attributes":[{"key":"mode","value":"ctf"}]`, `"Attributes":[{"Key":"mode","Value":"ctf"},{"Key":"","Value":""}]`,
			`"attributes":[["mode","ctf"]]`, `"attributes":{"keys":["mode"],"values":["ctf"]}`,
		},
		`"placement":"self_closed"`: {`"phase":"SelfClosed"`, `"phase":"SELF_CLOSED"`, `"phase":"EPhase::SelfClosed"`},
		`"free":7`:                  {`"players":["a","",null]`, `"players":[76561198000000001,0,0]`},
		`"free":6`:                  {`"players":["a","b"],"player_count":0`},
	} {
		for _, form := range forms {
			f.roomAfter(`"players":[],"player_count":0`).is(200, `"private":false`, `"free":8`, `"placement":"open"`)
			if room := f.roomAfter(form).is(200); !room.has(want) || room.has("mismatch\":true") {
				t.Errorf("%s gives %s, want %s", form, room.body, want)
			}
		}
	}
}

func TestServerThatOnlyCountsMayWriteAnEmptyList(t *testing.T) {
	f := startFront(t, Config{})
	for _, count := range []int{0, 2, 0, 1} {
		fields := fmt.Sprint(`"players":[],"player_count":`, count)
		f.beatRoom(fields).is(200, `"commands":[]`)
		f.roomAfter(fields).is(200, fmt.Sprint(`"free":`, 8-count), `"roster_mismatch":false`)
	}
}

func TestUnreadableJSONIsRefusedWithItsCause(t *testing.T) {
	f := startFront(t, Config{})
	for fields, cause := range map[string]string{
		`"players":[7.6561198e16]`:         "digits of the id were lost",
		`"phase":0`:                        "send its name",
		`"private":false,"isPrivate":true`: "given twice",
	} {
		f.beatRoom(fields).is(200, cause)
	}
	f.do("GET "+fleet+"/rooms/m", "").is(404)

	f.beatRoom(`"private":false`)
	for _, c := range [][3]string{
		{"/heartbeat", `%7B%22instance%22%3A%22pod%22%7D`, "percent-encoded"},
		{"/reservations", `{"players":[7.6561198e16]}`, "digits of the id were lost"},
		{"/reservations", `{"players":["a"],"strategy":1}`, "send its name"},
		{"/reservations", `{"players":["a"],"regions":[""]}`, "regions: is empty"},
		{"/drain", `{"closes_in_ms":0}`, "closes_in_ms: 0 could mean no deadline or at once"},
		{"/rooms/m/drain", `{"closes_in_ms":0}`, "closes_in_ms: 0 could mean no deadline or at once"},
	} {
		f.do("POST "+fleet+c[0], c[1]).is(400, c[2])
	}
	f.do("GET "+fleet+"/rooms/m", "").is(200, `"placement":"open"`, `"free":8`)
}

func TestAttributesMatchByMeaningAndShowAsSent(t *testing.T) {
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		for i, c := range []struct {
			beaten, asked string
			match         bool
		}{
			{`5.0`, `5`, true}, {`5`, `5.0`, true}, {`"True"`, `true`, true}, {`false`, `"FALSE"`, true}, {`1.50`, `1.5`, true},
			{`"1.10"`, `"1.1"`, false}, {`"1.1"`, `"1.10"`, false}, {`5`, `50`, false}, {`"ctf"`, `"CTF"`, false},
		} {
			f.roomAfter(`"attributes":{"v":`+c.beaten+`}`).is(200, `"v":"`+strings.Trim(c.beaten, `"`)+`"`)
			query := "attr.v=" + strings.Trim(c.asked, `"`)
			found := []bool{
				f.do("GET "+fleet+"/free-rooms?"+query, "").is(200).has("arena/m"),
				f.do("POST "+fleet+"/reservations", fmt.Sprintf(`{"players":["p%d"],"attributes":{"v":%s}}`, i, c.asked)).status == 201,
			}
			if found[0] != c.match || found[1] != c.match {
				t.Errorf("%s asked for as %s: found %v", c.beaten, c.asked, found)
			}
		}
	})
}

func TestConnectIsHandedOnAsSent(t *testing.T) {
	f := startFront(t, Config{})
	const own = `"steam_id":76561198000000001,"relay":{"code":"AB<1>"}`
	f.roomAfter(`"connect":{"host":"h",`+own+`}`).is(200, `"host":"h"`, `"steam_id":76561198000000001`)
	for _, a := range []answer{
		f.do("POST "+fleet+"/reservations", `{"players":["ada"]}`).is(201), f.do("GET "+fleet+"/free-rooms", ""), f.do("GET "+env+"/rooms", ""),
	} {
		if !a.has(`"steam_id":76561198000000001,"relay":{"code":"AB`) || a.has("extra_fields") {
			t.Errorf("%s: %s", a.what, a.body)
		}
	}
}

func TestReservationMeansTheSameInEachEnginesJSON(t *testing.T) {
	f := startFront(t, Config{})
	f.do("POST "+fleet+"/heartbeat", `{"instance":"far","region":"us","rooms":[{"name":"far","capacity":99,"attributes":{"mode":"ctf"}}]}`).is(200)
	f.do("POST "+fleet+"/heartbeat", `{"instance":"near","region":"eu","rooms":[{"name":"near","capacity":99,"attributes":{"mode":"ctf"}}]}`).is(200)
	for i, form := range []string{
		`"Players":["P","",null],"Strategy":"Spread","Regions":["eu",""],"Attributes":[{"Key":"mode","Value":"ctf"}],"bCreate":false`,
		`"players":["P"],"latencies":{"P":{"eu":80.2,"us":80.7}},"max_latency_ms":80.5`,
		`"players":["P"],"latencies":{"P":{"eu":40,"us":0}}`,
		`"players":["P"],"latencies":[{"key":"P","value":[{"key":"eu","value":20.0},{"key":"us","value":90.0}]}]`,
		`"players":["P"],"room":"","regions":["eu"],"strategy":"","version":0,"maxLatencyMs":0,"latencies":{},"attributes":[],"create":false`,
	} {
		body := "{" + strings.ReplaceAll(form, `"P"`, fmt.Sprintf(`"p%d"`, i)) + "}"
		if made := decode[api.Reservation](f.do("POST "+fleet+"/reservations", body).is(201)); made.Room.Name != "near" || len(made.Tickets) != 1 {
			t.Errorf("%s gives %d tickets in %s", form, len(made.Tickets), made.Room.Name)
		}
	}
}

func TestDeploymentRoomAndKeyTakeEachEnginesJSON(t *testing.T) {
	f := processApp{startFront(t, Config{})}
	f.do("POST "+fleet+"/deployments", `{"Command":["game"],"Runtime":"Process","Transport":"UDP","OnCrash":"Suspend","Activate":"Now",`+
		`"Env":[{"Key":"MAP","Value":"dust"}],"Capacity":6.0}`).is(201, `"transport":"udp"`, `"on_crash":"suspend"`, `"env":{"MAP":"dust"}`)
	f.report()
	f.do("POST "+fleet+"/rooms", `{"Name":"den","Region":"eu","bPrivate":true,"Capacity":0,"Version":0,"Attributes":[{"Key":"mode","Value":"ctf"}]}`).
		is(201, `"private":true`, `"capacity":6`, `"attributes":{"mode":"ctf"}`)
	f.do("POST "+fleet+"/deployments", `{"command":["game"],"activate":"WhenReady"}`).is(201)
	f.do("POST "+fleet+"/deployments", `{"command":["game"],"image":"","runtime":"","port":0,"transport":"","extra_ports":[],"rooms_per_process":0,`+
		`"capacity":0,"start_timeout_ms":0,"idle_timeout_ms":0,"stop_grace_ms":0,"env":[],"cpu":0.0,"memory_mb":0,"warm":[],"max_processes":0}`).
		is(201, `"rooms_per_process":1,`, `"capacity":16`, `"idle_timeout_ms":300000`, `"stop_grace_ms":10000`, `"max_processes":100`)
	f.do("POST /v1/keys", `{"Name":"pods","Role":"SERVER"}`).is(201, `"role":"server"`)
}

func TestBodyAndKeysFileAreReadAsWindowsWritesThem(t *testing.T) {
	inUTF16 := func(text string) string {
		var body []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			body = append(body, byte(unit), byte(unit>>8))
		}
		return string(body)
	}
	for name, write := range map[string]func(string) string{
		"UTF-16": inUTF16, "UTF-8 with a mark": func(text string) string { return "\uFEFF" + text },
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "keys.json")
			key, err := auth.AddToFile(file, api.KeyRequest{Name: "pods", Role: api.RoleServer})
			if err != nil {
				t.Fatal(err)
			}
			text, _ := os.ReadFile(file)
			os.WriteFile(file, []byte(write(strings.NewReplacer("\n", "\r\n", `"server"`, `"Server"`, `"role"`, `"Role"`).Replace(string(text)))), 0o600)
			f := startFront(t, Config{KeysFile: file})
			f.as(key, "POST "+fleet+"/heartbeat", write(oneRoom+"\r\n")).is(200, `"errors":[]`)
			f.do("POST "+fleet+"/reservations", write(`{"players":["Zoë"]}`)).is(201, `"player":"Zoë"`)
		})
	}
}
