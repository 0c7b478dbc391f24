package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/registry/api"
)

const roomsV1, roomsV2 = "/rooms/v1/arena", "/rooms/v2/arena"

// roomsApp is a front end with the app arena, one deployment, and a machine whose agent the test plays.
type roomsApp struct{ *front }

func startRoomsApp(t *testing.T) roomsApp {
	f := roomsApp{startFront(t, Config{Hathora: hathora.Config{Env: "dev"}})}
	f.do("POST /apps/v2/apps", `{"appId":"arena","appName":"arena","authConfiguration":{}}`).is(201)
	f.do("POST "+fleet+"/deployments", `{"command":["game"],"transport":"wss","on_crash":"suspend","extra_ports":[{"name":"voice","transport":"udp"}]}`).is(201)
	f.report()
	return f
}

func (f roomsApp) asAgent(route, body string) answer {
	return f.do("POST /v1/machines/"+machineID+"/"+route, body, agentapi.TokenHeader, machineToken).is(200)
}

func (f roomsApp) report(processes ...agentapi.ProcessReport) {
	body, _ := json.Marshal(agentapi.Report{Processes: processes, Machine: agentapi.Machine{
		Region: "London", Runtime: api.RuntimeProcess, Host: "box.test", Fleets: []string{"dev/arena"}, Ports: api.Usage{Free: 100},
	}})
	f.asAgent("report", string(body))
}

// bind takes the machine's orders, and reports that a process has bound its ports.
func (f roomsApp) bind(process string) {
	var poll agentapi.Poll
	for _, order := range decode[agentapi.Orders](f.asAgent("poll", `{}`)).Orders {
		poll.Done = append(poll.Done, order.ID)
	}
	body, _ := json.Marshal(poll)
	f.asAgent("poll", string(body))
	f.report(agentapi.ProcessReport{
		Env: "dev", Fleet: "arena", ID: process, Status: api.ProcessRunning, Port: 7000,
		ExtraPorts: []api.NamedPort{{Name: "voice", Port: 7001, Transport: api.TransportUDP}},
	})
}

func (f roomsApp) exit(process string, code int, cause string) {
	f.report(agentapi.ProcessReport{Env: "dev", Fleet: "arena", ID: process, Status: api.ProcessStopped, ExitCode: &code, Error: cause})
}

func processOf(a answer) string { return decode[struct{ ProcessID string }](a).ProcessID }

func (a answer) isExactly(status int, body string) {
	a.t.Helper()
	if got := strings.TrimSpace(string(a.is(status).body)); got != body {
		a.t.Fatalf("%s:\n got %s\nwant %s", a.what, got, body)
	}
}

func TestHathoraRoomIsCreatedSuspendedResumedAndDestroyed(t *testing.T) {
	t.Parallel()
	f := startRoomsApp(t)
	created := f.do("POST "+roomsV2+"/create?roomId=m", `{"region":"London","roomConfig":"{\"a\":1}","deploymentId":"dep-1","clientIPs":["192.0.2.1"]}`)
	first := processOf(created)
	created.isExactly(201, `{"roomId":"m","status":"starting","processId":"`+first+`","additionalExposedPorts":[]}`)
	f.as("", "GET "+roomsV2+"/connectioninfo/m", "").isExactly(200, `{"roomId":"m","status":"starting","additionalExposedPorts":[]}`)
	f.as("", "GET "+roomsV1+"/connectioninfo/m", "").isExactly(200, `{"roomId":"m","status":"starting"}`)
	f.do("GET "+roomsV2+"/info/m", "").is(200, `"appId":"arena"`, `"scheduling"`, `"roomConfig":"{\"a\":1}"`, `"unscheduledAt":null`)

	f.bind(first)
	f.as("", "GET "+roomsV2+"/connectioninfo/m", "").isExactly(200, `{"roomId":"m","status":"active",`+
		`"exposedPort":{"name":"default","host":"box.test","port":7000,"transportType":"tls"},`+
		`"additionalExposedPorts":[{"name":"voice","host":"box.test","port":7001,"transportType":"udp"}]}`)
	f.as("", "GET "+roomsV1+"/connectioninfo/m", "").isExactly(200, `{"host":"box.test","port":7000,"roomId":"m","status":"active","transportType":"tls"}`)
	f.do("POST "+roomsV2+"/update/m", `{"roomConfig":"second"}`).isExactly(204, "")
	f.do("GET "+roomsV1+"/list/"+first+"/active", "").is(200, `"roomConfig":"second"`, `"currentAllocation":{`)
	f.do("GET "+roomsV2+"/list/"+first+"/inactive", "").isExactly(200, `[]`)

	f.do("POST "+roomsV1+"/suspend/m", "").isExactly(204, "")
	f.do("GET "+roomsV2+"/list/"+first+"/active", "").isExactly(200, `[]`)
	f.do("GET "+roomsV1+"/list/"+first+"/inactive", "").isExactly(200,
		`[{"appId":"arena","roomId":"m","status":"scheduling","roomConfig":"second","currentAllocation":null}]`)
	f.exit(first, 0, "")
	second := processOf(f.do("POST "+roomsV2+"/resume/m", "").is(200, `"starting"`))
	f.bind(second)
	f.do("POST "+roomsV2+"/resume/m", "").is(200, `"exposedPort"`, second)
	room := decode[struct{ Allocations []struct{ ProcessID string } }](f.do("GET "+roomsV1+"/info/m", "").is(200, `"active"`))
	if got := fmt.Sprint(room.Allocations); first == second || got != "[{"+first+"} {"+second+"}]" {
		t.Fatalf("the allocations are %s, want %s and then %s", got, first, second)
	}

	f.do("POST "+roomsV2+"/destroy/m", "").isExactly(204, "")
	f.do("GET "+roomsV2+"/info/m", "").is(200, `"destroyed"`, `"currentAllocation":null`)
	f.as("", "GET "+roomsV2+"/connectioninfo/m", "").is(404)
	f.do("POST "+roomsV2+"/resume/m", "").is(404)
	f.do("POST "+roomsV1+"/create?roomId=m", `{"region":"London"}`).isExactly(201, `"m"`)
}

func TestHathoraRoomsRefuseBadInputByName(t *testing.T) {
	t.Parallel()
	f := startRoomsApp(t)
	create := "POST " + roomsV2 + "/create"
	withConfig := func(length int) string {
		return `{"region":"London","roomConfig":"` + strings.Repeat("é", length) + `"}`
	}
	f.do(create+"?roomId=m", withConfig(10_000)).is(201)
	f.do(create+"?roomId=m", `{"region":"London"}`).is(400, "already")
	f.do(create, withConfig(10_001)).is(422, "roomConfig")
	f.do(create+"?roomId=a.b", `{"region":"London"}`).is(422, "roomId")
	f.do(create, `{}`).is(422, "region")
	f.do(create, `{"region":"Tokyo"}`).is(422, "Tokyo")
	for _, id := range []string{"dep-2", "dep-0", "dep-1x", "1", "dep-99999999999"} {
		f.do(create, `{"region":"London","deploymentId":"`+id+`"}`).is(404, "deploymentId")
	}
	f.do("POST "+roomsV2+"/update/m", `{}`).is(422, "roomConfig")
	f.do("POST "+roomsV2+"/update/m", `{"roomConfig":""}`).is(204)
	if f.do("GET "+roomsV2+"/info/m", "").has("é") || f.do("GET "+fleet+"/processes", "").has("Tokyo") {
		t.Error("the config was not cleared, or the refused room left a process")
	}
	f.do("POST "+roomsV2+"/destroy/none", "").is(404)
	f.do("POST "+roomsV2+"/destroy/no%20name", "").is(404, "roomId")
	f.do("GET "+roomsV2+"/list/none/active", "").is(404)
}

func TestHathoraRoomsTellACallerWithNoKeyOnlyHowToConnect(t *testing.T) {
	t.Parallel()
	f := startRoomsApp(t)
	f.exit(processOf(f.do("POST "+roomsV2+"/create?roomId=failed", `{"region":"London"}`).is(201)), 1, "a private cause")
	f.do("POST "+roomsV2+"/resume/failed", "").is(404, "a private cause")
	f.as("", "GET "+roomsV2+"/connectioninfo/failed", "").isExactly(404, `{"message":"room failed was destroyed"}`)

	f.do("POST "+roomsV2+"/create?roomId=asleep", `{"region":"London"}`).is(201)
	f.do("POST "+roomsV2+"/suspend/asleep", "").is(204)
	f.do("POST "+fleet+"/drain", `{}`).is(202)
	f.do("POST "+roomsV2+"/resume/asleep", "").is(422, "drain")
	f.as("", "GET "+roomsV2+"/connectioninfo/asleep", "").is(422, "no process can take it")

	for _, name := range []string{"arena", "plain"} {
		f.do("POST "+env+"/fleets/"+name+"/heartbeat", oneRoom).is(200)
		f.as("", "GET /rooms/v2/"+name+"/connectioninfo/m", "").is(404)
	}
	viewer := f.newKey(api.KeyRequest{Name: "viewer", Role: api.RoleViewer}).Key
	for _, line := range []string{"/create", "/destroy/m", "/suspend/m", "/resume/m", "/update/m"} {
		f.as(viewer, "POST "+roomsV2+line, "").is(401)
	}
	f.as(viewer, "GET "+roomsV2+"/info/asleep", "").is(200)
	f.as("", "GET "+roomsV2+"/info/asleep", "").is(401)
}

func TestBrokenReleaseDoesNotDestroyTheRoomThatAStrangerWakes(t *testing.T) {
	t.Parallel()
	f := startRoomsApp(t)
	f.do("POST "+roomsV2+"/create?roomId=m", `{"region":"London"}`).is(201)
	f.do("POST "+roomsV2+"/suspend/m", "").is(204)
	f.as("", "GET "+roomsV2+"/connectioninfo/m", "").is(200, "starting")
	f.exit(processOf(f.do("POST "+roomsV2+"/resume/m", "").is(200)), 1, "")
	f.do("GET "+roomsV2+"/info/m", "").is(200, `"scheduling"`, `"currentAllocation":null`)
}
