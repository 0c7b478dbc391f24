package server

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/server/httpapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

var emptyBackup = func() string {
	const text = "usher backup 1\n\x01\x06global\x00"
	return fmt.Sprintf("%s%s", text, sha256.Sum256([]byte(text)))
}()

const longTimes = `"beat_interval_ms":200000,"stale_after_ms":600000,"remove_after_ms":600000,"hold_ms":600000`

// studio is a front end with something of everything.
type studio struct {
	hathoraApp
	process, build, ticket, viewer, player string
}

func (s *studio) asAgent(route, body string) answer {
	s.t.Helper()
	return s.do("POST /v1/machines/"+machineID+route, body, agentapi.TokenHeader, machineToken).is(200)
}

// runProcess has the agent say that the process runs with its rooms, and that its orders are done.
func (s *studio) runProcess() answer {
	s.t.Helper()
	rooms := map[string]string{}
	for _, room := range decode[api.RoomPage](s.do("GET "+env+"/rooms?fleet="+s.ID, "")).Rooms {
		rooms[room.Name] = room.Session
	}
	process := fmt.Sprintf(`{"env":"dev","fleet":%q,"id":%q,"status":"running","bound":true,"port":7000,"cpu":0.25,"memory_mb":12.5,"connections":2,"rooms":%s}`,
		s.ID, s.process, store.JSON(rooms))
	report := strings.Replace(machineReport(process), `"eu"`, `"Seattle","fleets":["dev/`+s.ID+`"]`, 1)
	verdict := s.asAgent("/report", report)
	var done agentapi.Poll
	for _, order := range decode[agentapi.Orders](s.asAgent("/poll", `{}`)).Orders {
		done.Done = append(done.Done, order.ID)
	}
	s.asAgent("/poll", store.JSON(done))
	return verdict
}

func (s *studio) uploadNamedBuild(id string) {
	s.t.Helper()
	made := decode[struct {
		UploadParts []struct {
			PutRequestURL string
		}
		CompleteUploadPostRequestURL string
	}](s.do("POST /builds/v3/builds", fmt.Sprintf(`{"buildId":%q,"buildSizeInBytes":%d}`, id, len(oneBuild))).is(201))
	tag := s.as("", "PUT "+strings.TrimPrefix(made.UploadParts[0].PutRequestURL, s.URL), oneBuild).is(200).header.Get("ETag")
	s.as("", "POST "+strings.TrimPrefix(made.CompleteUploadPostRequestURL, s.URL),
		"<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>"+tag+"</ETag></Part></CompleteMultipartUpload>").is(200)
}

func newStudio(t *testing.T, url string) *studio {
	f, s := hathoraFront{startFront(t, Config{RedisURL: url, Hathora: hathora.Config{Env: "dev"}})}, new(studio)
	s.hathoraApp = f.newApp("a")
	app := s.fleet()
	s.viewer = f.newKey(api.KeyRequest{Name: "board", Role: "viewer", Env: "dev"}).Key
	f.do("DELETE /v1/keys/"+f.newKey(api.KeyRequest{Name: "gone", Role: "admin"}).ID, "").is(204)
	s.uploadNamedBuild("named")

	f.do("PATCH "+app, `{`+longTimes+`}`).is(200)
	s.build = decode[api.Build](f.do("POST "+app+"/builds", oneBuild).is(201)).ID
	f.do("POST "+app+"/deployments", `{"build":"`+s.build+`","command":["./server"],"rooms_per_process":10,"activate":"now","env":{"A":"é"}}`).is(201)
	s.asAgent("/report", strings.Replace(machineReport(""), `"eu"`, `"Seattle"`, 1))
	s.player = s.hathoraApp.player()
	for _, lobby := range []string{"public m", "public asleep", "private over", "local mine"} {
		visibility, name, _ := strings.Cut(lobby, " ")
		s.lobby(s.player, visibility, "roomId="+name+"&shortCode=code-"+name).is(201)
	}
	f.do(s.on("POST /lobby/v2/%s/setState/m"), `{"state":{"n":[]}}`).is(200)
	s.process = decode[api.Room](f.do("GET "+app+"/rooms/m", "")).Instance
	s.runProcess()
	f.do("DELETE "+app+"/rooms/asleep/players/cheat", "").is(204)
	f.do("POST "+app+"/rooms/asleep/suspend", "").is(204)
	f.do("DELETE "+app+"/rooms/over", "").is(202)
	f.do("POST "+app+"/rooms", `{"region":"mars"}`).is(503)
	s.runProcess()
	f.do("POST /v1/machines/"+agentapi.MachineID("old", "t")+"/report", machineReport(""), agentapi.TokenHeader, "t").is(200)
	f.do("POST /v1/machines/"+agentapi.MachineID("old", "t")+"/drain", "").is(202)

	f.do("PATCH "+fleet, `{`+longTimes+`,"max_rooms":50}`).is(200)
	f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","region":"eu","rooms":[
		{"name":"m","session":"s","capacity":8,"players":["p1","p3"],"attributes":{"map":"dust"},"connect":{"host":"a.example","port":7}},
		{"name":"n","session":"s","capacity":2,"players":["p1"]},{"name":"done","session":"s","capacity":2}]}`).is(200, `"errors":[]`)
	f.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"done","session":"s","phase":"ended","result":{"won":[]}}]}`).is(200)
	s.ticket = decode[api.Reservation](f.do("POST "+fleet+"/reservations", `{"players":["p2"],"room":"m"}`).is(201)).Tickets[0].Ticket
	f.do("DELETE "+fleet+"/rooms/m/players/p3", "").is(204)
	f.do("POST "+fleet+"/rooms/n/drain", `{"closes_in_ms":600000}`).is(202)
	f.do("POST "+fleet+"/drain", `{"region":"us"}`).is(202)
	f.do("PATCH /v1/envs/prod/fleets/kart", `{"webhook":{"url":"https://hooks.example/usher","secret":"the-secret-of-the-webhook"}}`).is(200)
	return s
}

// reads returns a request for every route that reads, with every name that the studio has.
func (s *studio) reads() (lines []string) {
	var paths []string
	for _, route := range httpapi.Routes() {
		if route.Method == "GET" && route.Path != "/v1/export" && route.Path != "/metrics" {
			paths = append(paths, strings.NewReplacer("builds/{id}", "builds/"+s.build, "{id}", "{processId}").Replace(route.Path))
		}
	}
	for _, route := range hathora.Routes() {
		if route.Method == "GET" {
			paths = append(paths, route.Path)
		}
	}
	paths = append(paths, env+"/rooms?status=suspended", env+"/rooms?status=destroyed", env+"/players?q=p", fleet+"/free-rooms?attr.map=dust",
		s.fleet()+"/processes?status=stopped", "/v1/envs/prod/fleets/kart", env+"/audit?limit=3&cursor=9999999999999-0_")
	seen := map[string]bool{}
	for _, path := range paths {
		// Logs are on the machine.
		if strings.Contains(path, "/logs") {
			continue
		}
		for _, name := range []string{"arena", s.ID} {
			for _, room := range []string{"m", "n", "asleep", "over", "mine"} {
				line := "GET " + strings.NewReplacer("{env}", "dev", "{fleet}", name, "{appId}", s.ID, "{name}", room, "{roomId}", room, "{shortCode}", "code-"+room,
					"{player}", "p1", "{processId}", s.process, "{buildId}", "named", "{deploymentId}", "2").Replace(path)
				// To ask for its connection would wake it.
				if !seen[line] && (room != "asleep" || !strings.Contains(path, "connection")) {
					seen[line], lines = true, append(lines, line)
				}
			}
		}
	}
	return lines
}

// What the passing of time changes, and what an import adds to the audit log.
var (
	clockwork = regexp.MustCompile(`"(\w*age_ms|closes_in_ms|as_of|\w+UpdatedAt)":("[^"]*"|\d+)`)
	// A backup has no key's last use, and its import adds to the audit log.
	notCopied = regexp.MustCompile(`,"last_used_at":"[^"]*"|\{"at":"[^"]*","actor":"admin","actor_id":"admin","action":"\w+\.import"[^}]*\},`)
)

func timeless(a answer) (value any) {
	text := notCopied.ReplaceAll(clockwork.ReplaceAll(a.body, []byte(`"$1":0`)), nil)
	if json.Unmarshal(text, &value) != nil {
		value = string(text)
	}
	return []any{a.status, value}
}

func TestExportGivesTheSameAnswersFromAnotherRedisAndGoesOnThere(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, movesToRedis)
}

func movesToRedis(t *testing.T, from string) {
	url := testenv.Redis(t).URL()
	before := newStudio(t, from)
	after := *before
	after.front = startFront(t, Config{RedisURL: url, Hathora: hathora.Config{Env: "dev"}})
	file := string(before.do("GET /v1/export", "").is(200).body)
	after.do("POST /v1/import", file).is(200, `"fleets":3,"rooms":5,"deployments":2,"keys":1,"builds":2,"missing_builds":[]`)

	testenv.Eventually(t, "the view that the set-up read to be replaced", func() bool { return before.do("GET "+env+"/summary", "").has(`"rooms":3`) })
	answered := map[string]bool{}
	for _, line := range before.reads() {
		if strings.Contains(line, "cursor=") {
			// A cursor of the old log leads to the same place in the new.
			line = "GET " + env + "/audit?limit=3&cursor=" + *decode[api.AuditPage](before.do("GET "+env+"/audit?limit=3", "")).NextCursor
		}
		var was, is answer
		// A machine may go silent between two looks.
		for range 3 {
			if was, is = before.do(line, ""), after.do(line, ""); reflect.DeepEqual(timeless(was), timeless(is)) {
				break
			}
		}
		if !reflect.DeepEqual(timeless(was), timeless(is)) {
			t.Errorf("%s:\nbefore %d %.2000s\n after %d %.2000s", line, was.status, was.body, is.status, is.body)
		}
		if was.status == 200 {
			answered[line] = true
		}
	}
	if len(answered) < 80 {
		t.Errorf("only %d reads found something to compare", len(answered))
	}

	app := after.fleet()
	after.as(after.viewer, "GET "+fleet, "").is(200)
	after.as(after.viewer, "GET /v1/envs/prod/fleets", "").is(403)
	after.do("GET "+env+"/audit", "").is(200, `"action":"backup.import"`, `"action":"fleet.import","target":"arena"`)
	after.do("POST "+fleet+"/rooms/m/admit", `{"ticket":"`+after.ticket+`"}`).is(200, `"p2"`)
	after.do("POST "+fleet+"/reservations", `{"players":["p3"],"room":"m"}`).is(403, "removed_from_room")
	after.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"done","session":"s","capacity":2}]}`).is(200, `"do":"close"`)
	after.do("POST "+fleet+"/heartbeat", `{"instance":"pod","rooms":[{"name":"m","session":"s","capacity":8,"players":["p3"]}]}`).is(200, `"do":"kick"`)
	after.runProcess().is(200, "keep")
	after.do("GET "+app+"/rooms/asleep/connection", "").is(200)
	after.do("POST "+app+"/reservations", `{"players":["cheat"],"room":"asleep"}`).is(403, "removed_from_room")
	after.lobby(after.player, "public", "roomId=new").is(201)
	if listed := after.listed(); !reflect.DeepEqual(listed, []string{"new", "asleep", "m"}) {
		t.Errorf("the public lobbies are %v", listed)
	}
	after.do("POST "+app+"/deployments", `{"build":"`+after.build+`","command":["./server"]}`).is(201, `"version":3`)

	// What Redis wrote is taken by the embedded store too, also one with a journal.
	back := startFront(t, Config{DataDir: t.TempDir()})
	back.do("POST /v1/import", string(after.do("GET /v1/export", "").body)).is(200, `"rooms":6`, `"builds":2`)
	back.as(after.viewer, "GET "+app+"/rooms/asleep", "").is(200)
}

func TestImportThatIsRefusedWritesNothing(t *testing.T) {
	t.Parallel()
	source, dir := newStudio(t, ""), t.TempDir()
	file := string(source.do("GET /v1/export", "").is(200).body)
	f := hathoraFront{startFront(t, Config{RedisURL: testenv.Redis(t).URL(), DataDir: dir, Hathora: hathora.Config{Env: "dev"}})}
	refused := func(body string, status int, texts ...string) {
		t.Helper()
		state, files := f.do("GET /v1/export", "").body, filesUnder(dir)
		f.do("POST /v1/import", body).is(status, texts...)
		if now := f.do("GET /v1/export", "").body; string(now) != string(state) || len(filesUnder(dir)) != len(files) {
			t.Fatalf("after %v, the store has %q and the folder %v", texts, now, filesUnder(dir))
		}
	}
	refused(file[:len(file)-1], 400, "cut off")
	refused(file[:len(file)/2], 400, "cut off")
	refused(strings.Replace(file, "board", "bored", 1), 400, "checksum")
	refused(strings.Replace(file, "backup 2", "backup 3", 1), 400, "format 3", "later usher")
	refused(oneBuild, 400, "not a file that usher export wrote")

	f.do("PATCH "+fleet, `{"max_rooms":1}`).is(200)
	f.do("PATCH /v1/envs/prod/fleets/kart", `{"max_rooms":1}`).is(200)
	refused(file, 409, "fleet_exists", "dev/arena, prod/kart")
	f.do("DELETE "+fleet, "").is(204)
	f.do("DELETE /v1/envs/prod/fleets/kart", "").is(204)
	f.do("POST /builds/v3/builds", `{"buildId":"named","buildSizeInBytes":1}`).is(201)
	refused(file, 400, "dev/named")
	f.do("DELETE /builds/v3/builds/named", "").is(200)

	f.do("POST /v1/import", file).is(200)
	f.do("POST /v1/import", file).is(409, "this very backup")
	// The log that was here is merged with the older one.
	f.do("GET "+env+"/audit", "").is(200, `"fleet.delete"`, `"key.revoke"`)
}

func TestExportThatFailsOnTheWayIsCutOff(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL()
	f := startFront(t, Config{RedisURL: url})
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	s, err := store.Open(t.Context(), store.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.Client().Set(t.Context(), "usher:{global}:machines", "no hash", 0)

	request, _ := http.NewRequest("GET", f.URL+"/v1/export", nil)
	request.Header.Set("Authorization", "Bearer "+adminKey)
	response, err := f.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Fatalf("the reply ended well: %d %q", response.StatusCode, body)
	}
}

func TestImportLeavesARevokedKeyRevoked(t *testing.T) {
	t.Parallel()
	f := startFront(t, Config{})
	leaked, kept := f.newKey(api.KeyRequest{Name: "leaked", Role: "admin"}), f.newKey(api.KeyRequest{Name: "kept", Role: "viewer"})
	older := string(f.do("GET /v1/export", "").is(200).body)
	f.do("DELETE /v1/keys/"+leaked.ID, "").is(204)
	f.do("POST /v1/import", older).is(200)
	if list := f.do("GET /v1/keys", "").is(200, kept.ID); list.has(leaked.ID) {
		t.Errorf("the revoked key is back: %s", list.body)
	}
	f.as(leaked.Key, "GET /v1/envs", "").is(401)
}

func TestExportNamesABuildWhoseFileIsMissing(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL()
	uploader := startFront(t, Config{RedisURL: url, DataDir: t.TempDir()})
	build := decode[api.Build](uploader.do("POST "+fleet+"/builds", oneBuild).is(201)).ID
	uploader.do("POST "+fleet+"/deployments", `{"build":"`+build+`","command":["./server"]}`).is(201)
	other := startFront(t, Config{RedisURL: url, DataDir: t.TempDir()})
	other.do("GET /v1/export", "").is(409, "build_missing", build, "allow_missing_builds")
	file := other.do("GET /v1/export?allow_missing_builds=true", "").is(200).body
	startFront(t, Config{}).do("POST /v1/import", string(file)).is(200, `"deployments":1`, build)
}
