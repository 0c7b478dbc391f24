//go:build linux

package hosting

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/sidecar"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const nodeServer = "testdata/agones"

// agonesServer is the server in testdata/agones, at the address of a room that it need not have yet.
type agonesServer struct {
	s  *studio
	at api.Room
}

func needNode(t *testing.T) string {
	node, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat(nodeServer + "/node_modules")
	}
	if err != nil {
		testenv.Missing(t, "node with Agones's SDK (make npm-packages)", err)
	}
	return node
}

func (s *studio) deployAgones(flags ...string) {
	s.t.Helper()
	s.cli(append(append([]string{"deploy", "--fleet", fleet, "--agones", "--activate", "now"}, flags...), nodeServer, "--", needNode(s.t), "server.js")...)
}

// reach returns the address of a process's main port once it has bound that, which does not make it ready.
func (s *studio) reach(id string) api.Room {
	s.t.Helper()
	s.awaitLog(id, "listening")
	p := s.awaitProcess(id, "a port", func(p api.Process) bool { return p.Port != 0 })
	return api.Room{Instance: id, Connect: api.Connect{Host: p.Host, Port: p.Port, Transport: "tcp"}}
}

func (g agonesServer) call(words ...any) string {
	g.s.t.Helper()
	return g.s.answer(g.at, string(must.Get(json.Marshal(words))))
}

func (g agonesServer) want(answer string, words ...any) {
	g.s.t.Helper()
	if got := g.call(words...); got != answer {
		g.s.t.Fatalf("%v gives %s, want %s", words, got, answer)
	}
}

func (g agonesServer) await(what string, parts ...string) {
	g.s.t.Helper()
	for _, part := range parts {
		await(g.s, what+" with "+part, func() (string, error) { return g.call(what), nil }, func(got string) bool { return strings.Contains(got, part) })
	}
}

// playOut takes a server that has the room "first" with 4 seats through labels, counters, lists and its end.
func (g agonesServer) playOut() {
	s := g.s
	g.await("seen", `["Scheduled","Ready","Allocated"]`)
	g.want("{}", "setLabel", "mode", "ctf")
	g.want(`"failed 3"`, "setLabel", "long", strings.Repeat("x", 200))
	g.await("labels", `"agones.dev/sdk-mode":"ctf"`)
	s.awaitRoom("first", "the attribute", func(r api.Room) bool { return r.Attributes["mode"] == "ctf" })

	g.want("0", "beta.getCounterCount", "rounds")
	g.want("null", "beta.setCounterCapacity", "rounds", 5)
	g.want("null", "beta.incrementCounter", "rounds", 4)
	g.want(`"failed 11"`, "beta.incrementCounter", "rounds", 2)
	g.want("null", "beta.decrementCounter", "rounds", 1)
	g.want("3", "beta.getCounterCount", "rounds")
	g.want("null", "beta.appendListValue", "maps", "mill")
	g.want(`"failed 6"`, "beta.appendListValue", "maps", "mill")
	g.want(`"failed 5"`, "beta.deleteListValue", "maps", "docks")
	g.want(`["mill"]`, "beta.getListValues", "maps")

	g.want("4", "beta.getListCapacity", "players")
	g.want("null", "beta.appendListValue", "players", "ada")
	g.want("true", "alpha.playerConnect", "bo")
	g.want("false", "alpha.playerConnect", "bo")
	g.want("{}", "alpha.setPlayerCapacity", 2)
	g.want(`"failed 11"`, "alpha.playerConnect", "cy")
	room := s.awaitRoom("first", "a full room", func(r api.Room) bool { return r.Players == 2 && r.Capacity == 2 })
	must.Do(s.t, s.admin.KickPlayer(s.ctx, fleet, "first", "bo"))
	g.await("annotations", `"usher/kick":"[\"bo\"]"`)
	g.want("null", "beta.deleteListValue", "players", "bo")
	g.want(`["ada"]`, "alpha.getConnectedPlayers")
	s.awaitRoom("first", "a free seat", func(r api.Room) bool { return r.Players == 1 })

	g.want("{}", "reserve", 0)
	s.awaitRoom("first", "no offer", func(r api.Room) bool { return r.Placement == api.PlacementSelfClosed })
	g.want("{}", "reserve", 1)
	g.await("seen", `"Reserved","Ready","Allocated"]`)
	s.awaitRoom("first", "the same match", func(r api.Room) bool { return r.Placement == api.PlacementOpen && r.Session == room.Session })

	g.want("{}", "setAnnotation", "result", `{"winner":"ada"}`)
	g.call("shutdown")
	if event := s.awaitRemoval("first"); event.Reason != "ended" || string(event.Result) != `{"winner":"ada"}` {
		s.t.Errorf("the end is %s", show(event))
	}
}

func TestAgonesSDKPlaysAMatchInAWarmPlainProcess(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployAgones("--warm", region+"=1", "--capacity", "4")
	id := await(s, "a warm process", func() ([]api.Process, error) { return s.processes("live"), nil }, func(all []api.Process) bool { return len(all) == 1 })[0].ID
	g := agonesServer{s, s.reach(id)}
	s.agents[0].awaitReports()
	if p := s.process(id); p.Status != api.ProcessStarting {
		t.Fatalf("its bind made it ready: %s", show(p))
	}
	g.want("{}", "ready")
	s.awaitProcess(id, "ready", func(p api.Process) bool { return p.Status == api.ProcessRunning })
	must.Get(s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{
		Region: region, Name: "first", Attributes: map[string]string{"tier": "gold"}, Config: json.RawMessage(`{"map":"docks","bots":2}`),
	}))
	g.await("annotations", `"map":"docks"`, `"bots":"2"`, `"usher/room":"first"`, `"usher/config":"{\"map\":\"docks\",\"bots\":2}"`, "agones.dev/last-allocated")
	g.await("labels", `"tier":"gold"`)
	// A second Ready so soon is a repeat, and ends nothing.
	g.want("{}", "ready")
	g.playOut()
	s.awaitStop(id, api.StopEmpty)
}

func TestAgonesSDKPlaysAMatchUnderRun(t *testing.T) {
	s := newStudio(t)
	port, _, _ := strings.Cut(harness.ClaimPorts(t), "-")
	run := s.startCLI("run", "--agones", "--fleet", fleet, "--room", "first", "--port", port, "--capacity", "4", "--", needNode(t), nodeServer+"/server.js")
	run.Await("listening")
	g := agonesServer{s, api.Room{Connect: api.Connect{Host: "127.0.0.1", Transport: "tcp"}}}
	fmt.Sscan(port, &g.at.Connect.Port)
	if _, err := s.admin.Room(s.ctx, fleet, "first"); err == nil {
		t.Fatal("its bind made it ready")
	}
	g.wantStrangerRefused()
	g.want("{}", "ready")
	g.playOut()
	if _, code := run.Wait(); code != 128+int(syscall.SIGTERM) {
		t.Errorf("it exited with %d", code)
	}
}

// wantStrangerRefused calls the server's endpoint from the test, which is not of its tree.
func (g agonesServer) wantStrangerRefused() {
	g.s.t.Helper()
	reply := must.Get(http.Post("http://127.0.0.1:"+strings.Trim(g.call("port"), `"`)+"/shutdown", "application/json", strings.NewReader("{}"))) //nolint:bodyclose // it is closed below
	if reply.Body.Close(); reply.StatusCode != http.StatusForbidden {
		g.s.t.Fatalf("another process got %s", reply.Status)
	}
}

// startAgones returns a server that is ready, and has the room "first".
func (s *studio) startAgones() (agonesServer, api.Room) {
	s.t.Helper()
	g := agonesServer{s, s.reach(s.create("first").Instance)}
	g.want("{}", "ready")
	return g, s.connect("first")
}

func TestAgonesServerOutlastsItsAgentAndItsSidecar(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deployAgones()
	g, room := s.startAgones()
	g.wantStrangerRefused()
	a.Kill()
	g.want("true", "alpha.playerConnect", "ada")
	s.awaitRoom("first", "a beat with no agent", func(r api.Room) bool { return r.Players == 1 })
	a.restart()
	// The watch that was opened at the start still tells of changes.
	must.Do(t, s.admin.UpdateRoom(s.ctx, fleet, "first", api.RoomUpdate{Config: json.RawMessage(`{"map":"mill"}`)}))
	g.await("annotations", `"map":"mill"`)
	s.wantUntouched(room)

	// This SDK throws when a stream breaks, so the rest is a server that asks over REST.
	s.cli(tunnelLine("")...)
	e := s.startEngine("second")
	e.unity("POST", "/ready", "{}", "{}")
	e.unity("POST", "/v1beta1/lists/players:addValue", `{"value":"bo"}`, `"bo"`)
	room = s.connect("second")
	testenv.Eventually(t, "the sidecar to save", func() bool {
		text, _ := os.ReadFile(a.dir + "/processes/" + room.Instance + "/agones.json")
		return bytes.Contains(text, []byte(`"bo"`))
	})
	sidecars := func() []proctree.Process {
		return running(func(p proctree.Process) bool {
			command, _ := os.ReadFile(proctree.Path(p.PID, "cmdline"))
			return string(command) == sidecar.Process.Name+"\x00"+room.Instance+"\x00"
		})
	}
	first := sidecars()
	signalAll(first, syscall.SIGKILL)
	testenv.Eventually(t, "another sidecar", func() bool { now := sidecars(); return len(now) == 1 && now[0].PID != first[0].PID })
	e.unity("POST", "/v1beta1/lists/players:addValue", `{"value":"cy"}`, `["bo","cy"]`)
	s.awaitRoom("second", "both players", func(r api.Room) bool { return r.Players == 2 })
	must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, "second"))
	s.awaitStop(room.Instance, api.StopEmpty)
	testenv.Eventually(t, "the sidecar's end", func() bool { return len(sidecars()) == 0 })
}

func TestAgonesServerThatMissesItsHealthHangs(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployAgones()
	g, room := s.startAgones()
	s.awaitLog(room.Instance, "state Allocated")
	g.want("{}", "setLabel", "pinged", "soon")
	time.Sleep(time.Second) // it pings twice in this time
	g.call("hang")
	s.awaitRoom("first", "no offer", func(r api.Room) bool { return r.Placement == api.PlacementSelfClosed })
	s.set(api.FleetUpdate{StaleAfterMS: ms(1000), RemoveAfterMS: ms(2000)})
	s.awaitEnd("first", string(api.StopHung))
}

func TestAgonesServerThatReservesOrAllocatesItselfGetsNoRoomAndIsKept(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.cli(tunnelLine("", "--warm", region+"=1")...)
	live := func(n int) []api.Process {
		return await(s, fmt.Sprint(n, " processes"), func() ([]api.Process, error) { return s.processes("live"), nil }, func(all []api.Process) bool { return len(all) == n })
	}
	id := live(1)[0].ID
	e := engineServer{s, s.reach(id)}
	e.unity("POST", "/ready", "{}", "{}")
	e.unity("POST", "/reserve", `{"seconds":600}`, "{}")
	live(2)
	if room := s.create("first"); room.Instance == id {
		t.Fatal("a reserved server was given a room")
	}
	e.unity("POST", "/allocate", "{}", "{}")
	s.cli("deploy", "--fleet", fleet, "--activate", "now", "--reset", "warm")
	live(2)
	a.awaitReports()
	e.unity("GET", "/gameserver", "{}", `"state":"Allocated"`)

	s.cli("deploy", "--fleet", fleet, "--activate-version", "1")
	e.send("POST /shutdown HTTP/1.1\r\nHost: localhost\r\n\r\n")
	s.awaitStop(id, api.StopOperator)
}

func TestAgonesServerThatListsNoPlayersKeepsItsSeats(t *testing.T) {
	s := newStudio(t)
	s.set(api.FleetUpdate{HoldMS: ms(100)})
	a := s.startAgent()
	s.cli(tunnelLine("", "--capacity", "2")...)
	seats := must.Get(s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{"ada", "bo"}, Room: "first", Create: true, Regions: []string{region}}))
	s.set(api.FleetUpdate{HoldMS: ms(3000)})
	e := engineServer{s, s.reach(seats.Room.Instance)}
	e.unity("PUT", "/metadata/label", `{"key":"step","value":"1"}`, "{}")
	e.unity("POST", "/ready", "{}", "{}")
	s.connect("first")
	for range 2 {
		a.awaitReports()
	}
	if room := s.room("first"); room.Free != 0 || room.Attributes["step"] != "1" {
		t.Fatalf("seats whose players may be inside are on offer: %s", show(room))
	}
	// The first to be listed does not cost the rest of the party their seats.
	e.unity("POST", "/alpha/player/connect", `{"playerID":"ada"}`, "true")
	if room := s.awaitRoom("first", "ada", func(r api.Room) bool { return len(r.Roster) > 0 && r.Roster[0].Seat == api.SeatConnected }); room.Free != 0 {
		t.Fatalf("the seat of one who is on the way is on offer: %s", show(room))
	}
}

func TestAgonesServerThatNeverCallsReadyFailsWithThatCause(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.cli(tunnelLine("", "--start-timeout", "1s")...)
	s.create("first")
	if room := s.awaitStatus("first", api.StatusDestroyed); !strings.Contains(room.Error, "has not called Ready") {
		t.Errorf("the room is %s", show(room))
	}
	s.fails([]string{"deploy", "--fleet", fleet, "--rooms-per-process", "2"}, "must be 1 with agones")
	s.fails([]string{"deploy", "--fleet", fleet, "--ready-log", "up"}, "agones", "ready_log")
	s.fails([]string{"deploy", "--fleet", fleet, "--agones=false"}, "must be set for {agones_port}")
}
