package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

// routedShell has a server with just these routes, in whose patterns "F" is the fleet arena.
// An answer is a handler, a refusal, or a value to send as JSON.
func routedShell(t *testing.T, routes map[string]any) (s shell, asked *screen) {
	mux, asked := http.NewServeMux(), new(screen)
	routes["/"] = api.ErrNotFound.Errorf("there is no such thing")
	for pattern, answer := range routes {
		mux.HandleFunc(strings.Replace(pattern, " F", " /v1/envs/dev/fleets/arena", 1), func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			io.WriteString(asked, r.Method+" "+r.RequestURI+" "+string(body)+"\n")
			switch answer := answer.(type) {
			case func(http.ResponseWriter, *http.Request):
				answer(w, r)
				return
			case *api.Error:
				w.WriteHeader(http.StatusConflict)
			}
			json.NewEncoder(w).Encode(answer)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return newShell(t, server.URL, "the-key-of-the-test"), asked
}

var (
	startingRoom = api.Room{ID: "arena/m", Fleet: "arena", Name: "m", Hosting: api.HostingPooled, Status: api.StatusStarting, Instance: "p1"}
	roomAddress  = api.Connection{
		Status: api.StatusActive, Transport: "udp", Host: "203.0.113.7", Port: 7777,
		ExtraPorts: []api.NamedPort{{Name: "rcon", Port: 7778, Transport: api.TransportTCP}},
	}
)

func TestCreateSendsWhatItIsGivenAndPrintsTheAddress(t *testing.T) {
	s, asked := routedShell(t, map[string]any{
		"POST F/rooms": startingRoom, "GET F/rooms/m/connection": roomAddress, "GET F/rooms/m": api.Room{Status: api.StatusActive},
	})
	file := filepath.Join(t.TempDir(), "config.json")
	os.WriteFile(file, []byte("\ufeff{\n \"Seed\": 9007199254740993\n}\n"), 0o600)
	stdout, stderr := s.exits(0, "rooms create arena/m --region eu --capacity 0 --attr mode=a=b --private --version 2 --config", "@"+file)
	s.has(asked.String(), `{"region":"eu","name":"m","config":{"Seed":9007199254740993},"capacity":0,"attributes":{"mode":"a=b"},"private":true,"version":2}`)
	if stdout != "udp 203.0.113.7:7777\ntcp 203.0.113.7:7778 rcon\n" || stderr != "Created arena/m (environment dev)\n" {
		t.Errorf("%q, %q", stdout, stderr)
	}
	if room := decoded[createdRoom](s, "rooms create arena --region us --config [1]"); room.Status != api.StatusActive || room.Connection.Port != 7777 {
		t.Error(room)
	}
	s.has(asked.String(), `{"region":"us","config":[1]}`)
}

func TestCreateNeedNotWait(t *testing.T) {
	s, asked := routedShell(t, map[string]any{"POST F/rooms": startingRoom})
	if stdout := s.ok("rooms create arena --region eu --no-wait"); stdout != "arena/m\n" || strings.Contains(asked.String(), "GET") {
		t.Errorf("%q after %s", stdout, asked)
	}
}

func TestBadConfigIsNamedAndNotSent(t *testing.T) {
	s, asked := routedShell(t, map[string]any{})
	for config, cause := range map[string]string{
		"config.json": "@FILE", "@" + filepath.Join(t.TempDir(), "missing"): "missing", `"` + strings.Repeat("x", 41<<10) + `"`: "40 KiB",
	} {
		_, stderr := s.exits(exitUsage, "rooms create arena --region eu --config", config)
		s.has(stderr, "--config", cause)
	}
	if asked.String() != "" {
		t.Error(asked)
	}
}

func TestUpdateTakesAConfigAwayOnlyWhenToldTo(t *testing.T) {
	s, asked := routedShell(t, map[string]any{"PATCH F/rooms/m": nil})
	for _, flag := range []string{"", "--config=", "--config={"} {
		_, stderr := s.exits(exitUsage, "rooms update arena/m "+flag)
		s.has(stderr, "config")
	}
	if asked.String() != "" {
		t.Error(asked)
	}
	s.ok("rooms update arena/m --config", `{"round": 2}`)
	s.ok("rooms update arena/m --config null")
	s.has(asked.String(), `{"config":{"round":2}}`, `{"config":null}`)
}

func TestStartPrintsTheNewProcess(t *testing.T) {
	s, asked := routedShell(t, map[string]any{"POST F/processes": api.Process{ID: "p1"}})
	s.exits(exitUsage, "processes start arena")
	if stdout, _ := s.exits(0, "processes start arena --region eu --version 2"); stdout != "arena/p1\n" {
		t.Errorf("%q", stdout)
	}
	s.has(asked.String(), `{"region":"eu","version":2}`)
}

func TestRoomThatCouldNotStartShowsTheCauseAndItsLastOutput(t *testing.T) {
	ended := startingRoom
	ended.Status, ended.EndReason, ended.Error, ended.Config = api.StatusDestroyed, "start_failed", "it exited with code 2", []byte(`{"map":"a"}`)
	s, _ := routedShell(t, map[string]any{
		"POST F/rooms": startingRoom, "GET F/rooms/m/connection": api.ErrRoomDestroyed.Errorf("gone"), "GET F/rooms/m": ended,
		"GET F/rooms/m/placements": api.RoomPlacementList{Placements: []api.RoomPlacement{{Process: "p0", Session: "s0"}, {Process: "p1", Session: "s1"}}},
		"GET F/processes/p1":       api.Process{ID: "p1", LogTail: "loading\r\n\x1b[31mno such map\n"},
	})
	for _, line := range []string{"rooms create arena --region eu", "rooms connect arena/m --json"} {
		stdout, stderr := s.exits(exitFailed, line)
		const want = "The last output of arena/p1:\n  | loading\n  | \\u001b[31mno such map\n" +
			"usher: arena/m was destroyed: start_failed: it exited with code 2 (room_destroyed)\n"
		if stdout != "" || !strings.HasSuffix(stderr, want) {
			t.Errorf("%s: %s%s", line, stdout, stderr)
		}
	}
	stdout, stderr := s.exits(0, "rooms show arena/m")
	s.has(stdout, "Hosting pooled Status destroyed End reason start_failed: it exited with code 2", `Config {"map":"a"}`, "PLACED LEFT arena/p0 s0", "arena/p1 s1")
	if got := decoded[shownRoom](s, "rooms show arena/m"); got.Name != "m" || len(got.Placements) != 2 {
		t.Error(got)
	}
	if strings.Contains(stdout+stderr, "takes no commands") {
		t.Error("a room that has no server is said not to hear")
	}
}

func TestConnectSaysWhyItHasNoAddress(t *testing.T) {
	s, asked := routedShell(t, map[string]any{
		"GET F/rooms/slow/connection": api.Connection{Status: api.StatusStarting},
		"GET F/rooms/full/connection": api.ErrNoCapacity.Errorf("eu is full"),
		"GET F/rooms/gone/connection": api.ErrRoomDestroyed.Errorf("it was deleted"),
	})
	for room, cause := range map[string]string{"slow": "still starting after 10ms", "full": "eu is full (no_capacity)", "gone": "it was deleted (room_destroyed)"} {
		_, stderr := s.exits(exitFailed, "rooms connect --timeout 10ms arena/"+room)
		s.has(stderr, cause)
	}
	out, stop := s.start("rooms connect arena/slow")
	s.awaits(asked, "wait_ms=60000")
	if code := stop(); code != exitFailed {
		t.Error(code)
	}
	s.has(out.String(), "interrupted; 'usher rooms connect arena/slow'")
}

func TestActionsOfHostingAreConfirmed(t *testing.T) {
	for _, c := range []struct{ line, route, sentence string }{
		{"rooms suspend arena/m", "POST F/rooms/m/suspend", "Suspended arena/m (environment dev)"},
		{"rooms update arena/m --config 1", "PATCH F/rooms/m", "Updated arena/m (environment dev)"},
		{"processes stop arena/p1", "DELETE F/processes/p1", "Stopping arena/p1 (environment dev)"},
		{"machines drain a", "POST /v1/machines/a/drain", "Draining a"},
		{"machines drain a --undo", "DELETE /v1/machines/a/drain", "Undid the drain of a"},
		{"machines drain b --undo", "DELETE /v1/machines/b/drain", "b was not draining"},
	} {
		s, _ := routedShell(t, map[string]any{c.route: nil, "GET /v1/machines": api.MachineList{Machines: []api.Machine{{ID: "a", Draining: true}, {ID: "b"}}}})
		s.has(s.ok(c.line), c.sentence)
		s.exits(exitFailed, strings.NewReplacer("arena/", "duel/", "drain ", "drain x").Replace(c.line))
	}
}

func TestProcessesAreListedPastOnePageAndShown(t *testing.T) {
	crashed := api.Process{ID: "p1", Status: api.ProcessStopped, StopReason: new(api.StopCrashed), ExitCode: new(139), Error: "SIGSEGV", LogTail: "boom\n"}
	s, asked := routedShell(t, map[string]any{
		"GET F/processes/p1": crashed,
		"GET F/processes": func(w http.ResponseWriter, r *http.Request) {
			page := api.ProcessPage{Processes: []api.Process{crashed}}
			if !r.URL.Query().Has("cursor") {
				page = api.ProcessPage{NextCursor: new("c"), Processes: []api.Process{
					{ID: "p2", Status: api.ProcessRunning, Region: "eu", Version: 3, Transport: "tcp", Host: "::1", Port: 7000, Rooms: 1, Connections: 4, CPU: 0.256, MemoryMB: 63.7},
				}}
			}
			json.NewEncoder(w).Encode(page)
		},
	})
	s.has(s.ok("processes arena --status all"), "arena/p2 running eu 3 tcp [::1]:7000 1 4 0.26 64 MB", "arena/p1 stopped", "crashed, exit code 139")
	if got := decoded[processList](s, "processes list arena --limit 1").Processes; len(got) != 1 {
		t.Error(got)
	}
	s.has(asked.String(), "processes?limit=1000 GET", "processes?limit=1&status=live")
	s.has(s.ok("processes show arena/p1"), "Error SIGSEGV", "| boom")
	s.has(s.ok("__complete processes stop arena/p"), "arena/p2")
}

func TestMisspeltFleetIsNotTakenForAnEmptyOne(t *testing.T) {
	routes := map[string]any{"GET F/processes": api.ProcessPage{}, "GET F/deployments": api.DeploymentList{Deployments: []api.Deployment{}}}
	for _, code := range []int{exitFailed, 0} {
		s, _ := routedShell(t, routes)
		s.exits(code, "processes arena")
		s.exits(code, "deployments arena")
		routes["GET F"] = api.Fleet{}
	}
}

func TestListsShowWhatIsHosted(t *testing.T) {
	fleet := api.Fleet{Name: "arena", Rooms: 1, SuspendedRooms: 5, Processes: 6, Version: new(7)}
	s, _ := routedShell(t, map[string]any{
		"GET /v1/envs/dev/fleets": api.FleetList{Fleets: []api.Fleet{fleet}}, "GET F": fleet,
		"GET F/deployments": api.DeploymentList{Deployments: []api.Deployment{
			{Version: 2, Status: api.DeploymentFailed, Image: "game:2", Failure: &api.StartFailure{Count: 3, Process: "p9", Error: "no such image"}},
			{Version: 1, Status: api.DeploymentCurrent, Processes: 6, Build: "b1", Command: []string{"./server", "a b"}, Labels: map[string]string{"commit": "f00", "by": "ci"}},
		}},
		"GET /v1/machines": api.MachineList{Machines: []api.Machine{{
			ID: "m1", Heartbeat: api.HeartbeatStale, Draining: true,
			Ports: api.Usage{Used: 2, Free: 98}, CPU: api.Usage{Used: 0.30000000000000004, Free: 3.7}, MemoryMB: api.Usage{Used: 512, Free: 2097152},
		}}},
		"GET /v1/regions": api.RegionList{Regions: []api.Region{{Name: "eu", Host: "eu.test", Port: 8471, URL: "ws://eu.test:8471/ws"}}},
	})
	s.has(s.ok("fleets"), "arena 1 0 0 0 5 6 7")
	s.has(s.ok("fleets show arena"), "5 suspended", "Processes 6 Version 7")
	stdout, stderr := s.exits(0, "deployments arena")
	s.has(stdout, "2 failed 0", "image game:2", "1 current 6", `build b1, ./server "a b" by=ci, commit=f00`)
	s.has(stderr, "Version 2 failed to start (3 in a row", "no such image", "processes show arena/p9")
	s.has(s.ok("machines"), "2 used, 98 free 0.3 used, 3.7 free 512 used, 2097152 free", "stale, draining")
	s.has(s.ok("__complete machines drain m"), "m1")
	s.has(s.ok("__complete rooms create arena --region e"), "eu")

	t.Setenv("USHER_KEY", "")
	for _, line := range []string{"regions", "regions list"} {
		s.has(s.ok(line), "eu eu.test:8471 ws://eu.test:8471/ws")
	}
	s.exits(exitUsage, "machines")
}
