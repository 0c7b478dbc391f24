//go:build linux

package hosting

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// The requests here have the methods, paths, headers and bodies that the sources of Agones's SDKs for Unity and Unreal make.

// engineServer is testdata/tunnel.
type engineServer struct {
	s  *studio
	at api.Room
}

func tunnelLine(baseImage string, flags ...string) []string {
	line := []string{"deploy", "--fleet", fleet, "--reset", "all", "--agones", "--activate", "now", binary("tunnel")}
	if baseImage != "" {
		line = append(line, "--base-image", baseImage)
	}
	return slices.Concat(line, flags, []string{"--", "./tunnel", "{agones_port}"})
}

func (s *studio) startEngine(room string) engineServer {
	s.t.Helper()
	created := must.Get(s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Name: room, Config: json.RawMessage(`{"map":"döcks"}`)}))
	return engineServer{s, s.reach(created.Instance)}
}

func (e engineServer) send(request string) *bufio.Reader {
	conn := e.s.dial(e.at).conn
	conn.SetDeadline(time.Now().Add(time.Minute))
	must.Get(io.WriteString(conn, request))
	return bufio.NewReader(conn)
}

// ask fails unless the answer has the part, and the status 200 or the one with which the part begins.
func (e engineServer) ask(headers, method, path, body, part string) {
	e.s.t.Helper()
	if body != "" {
		headers += fmt.Sprintf("Content-Length: %d\r\n", len(body))
	}
	reply, err := http.ReadResponse(e.send(method+" "+path+" HTTP/1.1\r\nHost: localhost:9358\r\nAccept: */*\r\n"+headers+"\r\n"+body), nil)
	must.Do(e.s.t, err)
	defer reply.Body.Close()
	status := http.StatusOK
	if _, err := fmt.Sscanf(part, "%d:", &status); err == nil {
		part = part[len("400:"):]
	}
	if got := string(must.Get(io.ReadAll(reply.Body))); reply.StatusCode != status || !strings.Contains(got, part) {
		e.s.t.Fatalf("%s %s %s gives %s %s, want %d with %s", method, path, body, reply.Status, got, status, part)
	}
}

const unityHeaders = "User-Agent: UnityPlayer/2022.3.20f1 (UnityWebRequest/1.0, libcurl/8.5.0-DEV)\r\nAccept-Encoding: deflate, gzip\r\nContent-Type: application/json\r\n"

// unity sends a body with a GET too.
func (e engineServer) unity(method, path, body, part string) {
	e.s.t.Helper()
	e.ask(unityHeaders, method, path, body, part)
}

// unreal writes a struct over several lines.
func (e engineServer) unreal(method, path, body, part string) {
	e.s.t.Helper()
	e.ask("Content-Type: application/json\r\nUser-Agent: X-UnrealEngine-Agent\r\nAccepts: application/json\r\n", method, path, body, part)
}

// awaitStates reads a watch until it has shown these states in turn, and returns the last event.
func awaitStates(t *testing.T, next func() ([]byte, error), states ...string) (last []byte) {
	t.Helper()
	for len(states) > 0 {
		var event struct {
			Result struct{ Status struct{ State string } }
		}
		var err error
		last, err = next()
		must.Do(t, err)
		if must.Do(t, json.Unmarshal(last, &event)); event.Result.Status.State == states[0] {
			states = states[1:]
		}
	}
	return last
}

func TestRequestsOfAgonesUnitySDKAreServed(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.cli(tunnelLine(s.baseImage)...)
		e := s.startEngine("first")
		// Its model reads these by name, and its numbers from strings.
		for _, part := range []string{
			`"object_meta":{"name":"` + e.at.Instance, `"resource_version":"`, `"deletion_timestamp":"0"`, `"state":"Scheduled"`, `"address":"` + e.at.Connect.Host,
			`"health":{"disabled":false,"period_seconds":5,"failure_threshold":3,"initial_delay_seconds":0}`,
			fmt.Sprintf(`"ports":[{"name":"default","port":%d}]`, e.at.Connect.Port), `"addresses":[{"type":`,
		} {
			e.unity("GET", "/gameserver", "{}", part)
		}
		watch := must.Get(http.ReadResponse(e.send("GET /watch/gameserver HTTP/1.1\r\nHost: localhost:9358\r\n"+unityHeaders+"\r\n"), nil)) //nolint:bodyclose // it never ends
		lines := bufio.NewReader(watch.Body)
		next := func() ([]byte, error) { return lines.ReadBytes('\n') }
		e.unity("POST", "/health", "{}", "{}")
		e.unity("POST", "/ready", "{}", "{}")
		if event := awaitStates(t, next, "Scheduled", "Ready", "Allocated"); !strings.Contains(string(event), `"map":"döcks"`) {
			t.Errorf("the allocation is %s", event)
		}
		s.connect("first")

		e.unity("PUT", "/metadata/label", `{"key":"mode","value":"ctf"}`, "{}")
		e.unity("PATCH", "/v1beta1/counters/rounds", `{"capacity":5}`, `"capacity":"5"`)
		e.unity("PATCH", "/v1beta1/counters/rounds", `{"count":3}`, `"count":"3"`)
		e.unity("PATCH", "/v1beta1/counters/rounds", `{"countDiff":-3}`, `"count":"0"`)
		e.unity("PATCH", "/v1beta1/counters/rounds", `{"countDiff":-1}`, "400:out of range")
		e.unity("GET", "/v1beta1/counters/rounds", "{}", `{"name":"rounds","count":"0","capacity":"5"}`)
		e.unity("POST", "/v1beta1/lists/players:addValue", `{"value":"ada"}`, `["ada"]`)
		e.unity("POST", "/v1beta1/lists/players:addValue", `{"value":"ada"}`, "409:already exists")
		e.unity("POST", "/v1beta1/lists/players:addValue", `{"value":"bo"}`, `"bo"`)
		e.unity("POST", "/v1beta1/lists/players:removeValue", `{"value":"ada"}`, `["bo"]`)
		e.unity("PATCH", "/v1beta1/lists/players", `{"capacity":8}`, `"bo"`)
		e.unity("GET", "/v1beta1/lists/players", "{}", `{"name":"players","capacity":"8","values":["bo"]}`)
		s.awaitRoom("first", "all of it", func(r api.Room) bool { return r.Players == 1 && r.Capacity == 8 && r.Attributes["mode"] == "ctf" })

		s.agent.restart()
		e.unity("POST", "/reserve", `{"seconds":1}`, "{}")
		awaitStates(t, next, "Reserved", "Ready", "Allocated")
		e.send("POST /shutdown HTTP/1.1\r\nHost: localhost:9358\r\n" + unityHeaders + "Content-Length: 2\r\n\r\n{}")
		s.awaitEnd("first", "ended")
		s.awaitStop(e.at.Instance, api.StopEmpty)
	})
}

func TestRequestsOfAgonesUnrealPluginAreServed(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.cli(tunnelLine(s.baseImage)...)
		e := s.startEngine("first")
		watch, _, err := websocket.Dial(s.ctx, fmt.Sprintf("ws://%s:%d/watch/gameserver", e.at.Connect.Host, e.at.Connect.Port), &websocket.DialOptions{ //nolint:bodyclose // the socket has it
			HTTPHeader: http.Header{"Origin": {"http://127.0.0.1"}, "Sec-Websocket-Protocol": {""}, "Pragma": {"no-cache"}},
		})
		must.Do(t, err)
		defer watch.CloseNow()
		defer time.AfterFunc(time.Minute, func() { watch.CloseNow() }).Stop()
		next := func() ([]byte, error) { _, text, err := watch.Read(s.ctx); return text, err }
		awaitStates(t, next, "Scheduled")
		e.unreal("GET", "/gameserver", "", `"object_meta"`)
		e.unreal("POST", "/ready", "{}", "{}")
		e.unreal("POST", "/health", "{}", "{}")
		awaitStates(t, next, "Ready", "Allocated")
		s.connect("first")

		e.unreal("PUT", "/metadata/label", "{\n\t\"key\": \"mode\",\n\t\"value\": \"ctf\"\n}", "{}")
		e.unreal("PUT", "/metadata/annotation", "{\r\n\t\"key\": \"note\",\r\n\t\"value\": \"x\"\r\n}", "{}")
		e.unreal("PUT", "/alpha/player/capacity", "{\n\t\"count\": 10\n}", "{}")
		e.unreal("POST", "/alpha/player/connect", "{\n\t\"playerID\": \"ada\"\n}", `{"bool":true}`)
		e.unreal("POST", "/alpha/player/disconnect", "{\n\t\"playerID\": \"bo\"\n}", `{"bool":false}`)
		e.unreal("GET", "/alpha/player/capacity", "", `{"count":"10"}`)
		e.unreal("GET", "/alpha/player/count", "", `{"count":"1"}`)
		e.unreal("GET", "/alpha/player/connected/ada", "", `{"bool":true}`)
		e.unreal("GET", "/alpha/player/connected/{0}", "", `{"list":["ada"]}`)
		e.unreal("PATCH", "/v1beta1/counters/rounds", `{"countDiff":2}`, `"count":"2"`)
		e.unreal("GET", "/v1beta1/counters/rounds", "", `"count":"2"`)
		e.unreal("POST", "/reserve", "{\n\t\"seconds\": 600\n}", "{}")
		e.unreal("POST", "/allocate", "{}", "{}")
		if event := awaitStates(t, next, "Reserved", "Allocated"); !strings.Contains(string(event), `"agones.dev/sdk-note":"x"`) {
			t.Errorf("the last event is %s", event)
		}
		s.awaitRoom("first", "all of it", func(r api.Room) bool { return r.Players == 1 && r.Capacity == 10 && r.Attributes["mode"] == "ctf" })

		must.Do(t, s.admin.SuspendRoom(s.ctx, fleet, "first"))
		s.awaitStop(e.at.Instance, api.StopEmpty)
		s.awaitStatus("first", api.StatusSuspended)
	})
}
