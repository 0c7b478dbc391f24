package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/usher-rooms/usher/registry/api"
)

func TestWrongUsageExitsWith2AndAsksNothing(t *testing.T) {
	s := fakeShell(t, func() (int, any) { t.Error("the server was asked"); return 400, nil })
	for _, line := range []string{
		"rooms destroy", "rooms show", "rooms show m1", "rooms delete arena/", "rooms --attr mode", "rooms --limit 0",
		"rooms --url nowhere", "rooms --key=", "rooms --env=", "rooms --fleet=", "rooms --fleet arena delete duel/m",
		"rooms watch --interval 0", "rooms watch arena/m --region eu",
		"rooms drain arena/m --closes-in 5", "rooms drain arena/m --closes-in -1s", "rooms drain arena/m --undo --closes-in 1s",
		"fleets drain arena --instance=", "fleets drain arena --undo --region=", "fleets drain arena --version 0",
		"fleets set arena", "fleets set arena --hold 1500us", "fleets set arena --max-rooms many", "fleets set arena --hold 1s --webhook-secret s",
		"rooms create arena", "rooms create arena/ --region eu", "rooms create arena --region eu --capacity -1", "rooms create arena --region eu --config=",
		"rooms connect m", "rooms connect arena/m --timeout 5", "logs p1", "logs arena/p1 --tail -1", "processes", "processes stop p1", "deployments", "machines drain",
		"keys create k", "keys create k --role admin --env prod", "keys create k --role admin --only-env=", "keys create k --role admin --in-file=",
	} {
		if stdout, stderr := s.exits(exitUsage, line); stdout != "" || !strings.Contains(stderr, "--help") {
			t.Errorf("%s: %s%s", line, stdout, stderr)
		}
	}
}

func TestRefusalExitsWith1AndNamesItsCode(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4})
	for line, code := range map[string]api.Code{
		"rooms show arena/x": api.ErrRoomNotFound, "fleets delete arena": api.ErrFleetInUse,
		"fleets drain typo": api.ErrNotFound, "fleets delete typo": api.ErrNotFound,
		"rooms watch --key wrong": api.ErrUnauthorized, "fleets set arena --hold 1ms": api.ErrInvalidRequest,
	} {
		_, stderr := s.exits(exitFailed, line)
		s.has(stderr, string(code))
	}
}

func TestOutageExitsWith3(t *testing.T) {
	for status, body := range map[int]any{503: api.ErrUnavailable.Errorf("away"), 500: api.ErrInternal.Errorf("fault"), 502: "a proxy's page"} {
		s := fakeShell(t, func() (int, any) { return status, body })
		for _, line := range []string{"rooms", "rooms watch", "fleets delete arena", "keys create k --role viewer"} {
			s.exits(exitOutage, line)
		}
	}
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dead.Close()
	newShell(t, dead.URL, "key").exits(exitOutage, "rooms delete arena/m")
}

func TestVariablesOfAHostedProcessChooseNoTarget(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4})
	for name, value := range map[string]string{"FLEET": "duel", "REGION": "us", "INSTANCE": "pod-us", "VERSION": "3", "ROOM": "x", "ENV": "dev"} {
		t.Setenv("USHER_"+name, value)
	}
	s.has(s.ok("rooms"), "arena/m")
	if key := decoded[api.Key](s, "keys create k --role viewer"); key.Env != "" || key.Fleet != "" {
		t.Error(key)
	}
	s.has(s.ok("fleets drain arena"), "Draining arena: all rooms; matching now: 1 (environment dev)")
	if room := s.room("m"); room.Placement != api.PlacementDraining {
		t.Error(room)
	}
	t.Setenv("USHER_ROOMS_FLEET", "duel")
	t.Setenv("USHER_JSON", "true")
	s.has(s.ok("rooms"), `{"rooms":[]}`)
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const hostile = "x\x1b[2J\a\r\n\t\x7f\u009b31m\u202e\u2066\u061c\u2028y"
	check := func(line string, stdout, stderr string) {
		t.Helper()
		if text := stdout + stderr; !utf8.ValidString(text) || strings.ContainsAny(text, "\x1b\a\r\x7f\u009b\u202e\u2066\u061c\u2028") || strings.Contains(text, "\n\t") {
			t.Errorf("%s wrote %q", line, text)
		}
	}
	room := api.Room{
		ID: hostile, Fleet: "arena", Name: hostile, Instance: hostile, StudioState: hostile, Connect: api.Connect{String: hostile},
		Attributes: map[string]string{hostile: hostile}, Roster: []api.RosterEntry{{Player: hostile}},
	}
	fleet := api.Fleet{Name: hostile, Drains: []api.FleetDrain{{Instance: hostile}}, WebhookFailure: &api.WebhookFailure{Error: hostile}}
	process := api.Process{ID: hostile, Error: hostile, LogTail: hostile}
	deployment := api.Deployment{Command: []string{hostile}, Failure: &api.StartFailure{Error: hostile}}
	for line, body := range map[string]any{
		"processes a": api.ProcessPage{Processes: []api.Process{process}}, "processes show a/p": process,
		"deployments a": api.DeploymentList{Deployments: []api.Deployment{deployment}}, "machines": api.MachineList{Machines: []api.Machine{{Host: hostile}}},
		"rooms": api.RoomList{Rooms: []api.Room{room}}, "rooms show a/m": room, "rooms kick a/m \x1b\xff": room,
		"fleets": api.FleetList{Fleets: []api.Fleet{fleet}}, "fleets show a": fleet, "keys": api.KeyList{Keys: []api.Key{{Name: hostile}}},
	} {
		s := fakeShell(t, func() (int, any) { return 200, body })
		for _, line := range []string{line, line + " --json"} {
			stdout, stderr := s.exits(0, line)
			check(line, stdout, stderr)
		}
		for _, typed := range []string{"", "arena/"} {
			check("completion", s.ok("__complete rooms show", typed), "")
		}
	}

	s := fakeShell(t, func() (int, any) { return 409, api.Code(hostile).Errorf("%s", hostile) })
	stdout, stderr := s.exits(exitFailed, "rooms")
	if check("a refusal", stdout, stderr); strings.Count(stderr, "\n") != 1 {
		t.Errorf("a refusal wrote %q", stderr)
	}
	stdout, stderr = s.exits(exitUsage, "rooms", "--"+hostile)
	check("an unknown flag", stdout, stderr)
}

func TestJSONKeepsTheTextThatItEscapes(t *testing.T) {
	const player, text = "p\u202e玩家", "\x1b\x7f\u009b\\"
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4, Players: []string{player}, Connect: api.Connect{String: text}})
	stdout := s.ok("rooms show arena/m --json")
	s.has(stdout, `p\u202e玩家`, `\u001b\u007f\u009b\\`)
	var room api.Room
	if err := json.Unmarshal([]byte(stdout), &room); err != nil || room.Roster[0].Player != player || room.Connect.String != text {
		t.Fatal(room, err)
	}
}

func TestCompletionOffersFleetsAndThenTheirRooms(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m1", Capacity: 4}, api.Report{Name: "am", Capacity: 4})
	s.beat("duel", "eu", api.Report{Name: "m2", Capacity: 4})
	// The last line is cobra's directive: 4 offers no files, and 6 also adds no space.
	for line, want := range map[string]string{
		"rooms kick a": "arena/\n:6\n", "rooms kick arena/m": "arena/m1\n:4\n", "rooms kick arena/m1 a": ":4\n",
		"fleets show d": "duel\n:4\n", "rooms --fleet d": "duel\n:4\n", "fleets show --env other d": ":4\n", "fleets show --key wrong d": ":4\n",
	} {
		if got := s.ok("__complete " + line); got != want {
			t.Errorf("%s: %q, want %q", line, got, want)
		}
	}
	s.has(s.ok("completion bash"), "__start_usher")
}

func TestActionThatMissedItsAimSaysSo(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4, Players: []string{"p"}})
	s.ok("fleets drain arena --region eu")
	for line, note := range map[string]string{
		"fleets drain arena --undo --region us": "Still draining: all rooms in region eu",
		"rooms drain arena/m --undo":            "Still draining",
		"rooms kick arena/m typo":               "typo was not on the roster",
	} {
		_, stderr := s.exits(0, line)
		s.has(stderr, note)
	}
	if _, stderr := s.exits(0, "rooms kick arena/m p"); stderr != "" {
		t.Error(stderr)
	}
}

func TestUndoClaimsOnlyWhatItUndid(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4})
	for _, step := range [][2]string{
		{"rooms drain arena/m --undo", "arena/m was not draining"},
		{"fleets drain arena --undo", "no such drain"},
		{"rooms drain arena/m", "Draining"},
		{"rooms drain arena/m --undo", "Undid"},
		{"fleets drain arena --region eu --closes-in 1h", "Draining"},
		{"rooms drain arena/m --undo", "no drain of its own"},
		{"fleets drain arena --undo --region us", "no such drain"},
		{"fleets drain arena --undo --region eu", "Undid"},
		{"fleets drain arena --region eu", "Draining"},
		{"fleets drain arena --undo", "Undid"},
	} {
		s.has(s.ok(step[0]), step[1])
	}
}
