//go:build linux

package hosting

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// variables returns those that a server was started with, as the kernel has them.
func (a *agent) variables(id string) map[string]string {
	a.s.t.Helper()
	env := map[string]string{}
	for _, pair := range a.words(id, "environ") {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

func (a *agent) words(id, file string) []string {
	a.s.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", a.pid(id), file))
	must.Do(a.s.t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}

func TestProcessGetsItsSettingsAsDataAndNothingOfTheAgent(t *testing.T) {
	const awkward = "$(echo a) `echo b` $HOME; 'one' \"two\" \\ * <é> & %s\nsecond line\n"
	s := newStudio(t)
	a := s.startAgent()
	command := game("--join", awkward)
	s.deploy(api.DeploymentRequest{Command: command, Env: map[string]string{"MOTD": awkward, "EMPTY": ""}})
	config := fmt.Sprintf(`{"z":%q,"a":12345678901234567890}`, awkward)
	s.cli("rooms", "create", fleet+"/table", "--region", region, "--config", config)
	room := s.connect("table")

	env := a.variables(room.Instance)
	if args := a.words(room.Instance, "cmdline"); !slices.Equal(args, command) {
		t.Errorf("the command is %q", args)
	}
	port := strconv.Itoa(room.Connect.Port)
	want := map[string]string{
		"MOTD": awkward, "EMPTY": "", "USHER_ROOM_CONFIG": config, "USHER_ROOM": "table", "PATH": os.Getenv("PATH"),
		"PORT": port, "USHER_PUBLIC_PORT": port, "USHER_PUBLIC_HOST": "127.0.0.1", "USHER_TRANSPORT": "tcp", "USHER_REGION": region,
		"USHER_URL": s.url, "USHER_ENV": "dev", "USHER_FLEET": fleet, "USHER_INSTANCE": room.Instance,
		"USHER_KEY": env["USHER_KEY"], "USHER_ROOMS_FILE": env["USHER_ROOMS_FILE"], "TERM": "dumb",
		"HOME": a.dir + "/processes/" + room.Instance + "/work", "TMPDIR": a.dir + "/processes/" + room.Instance + "/tmp",
	}
	if show(env) != show(want) || strings.Contains(show(env), agentKey) || strings.Contains(show(env), agentSecret) {
		t.Errorf("the variables are %q\nwant %q", env, want)
	}
	text, err := os.ReadFile(env["USHER_ROOMS_FILE"])
	must.Do(t, err)
	var file api.RoomsFile
	if err := json.Unmarshal(text, &file); err != nil || len(file.Rooms) != 1 || string(file.Rooms[0].Config) != config {
		t.Errorf("the rooms file is %s (%v)", text, err)
	}
	for _, p := range s.Started {
		if output := p.Output(); strings.Contains(output, agentKey) || strings.Contains(output, env["USHER_KEY"]) {
			t.Errorf("%s has logged a key", p.Cmd)
		}
	}
}

func TestProcessKeyWorksOnlyForItsOwnRoomsAndEndsWithIt(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk")})
	own, other := s.open("own"), s.open("other")
	server := s.client(s.url, a.variables(own.Instance)["USHER_KEY"])
	_, err := server.Admit(s.ctx, fleet, "own", s.ticket("own", "ann"))
	must.Do(t, err)

	_, err = server.Admit(s.ctx, fleet, "other", s.ticket("other", "bob"))
	wantRefusal(t, err, api.ErrForbidden, "")
	wantRefusal(t, server.FreeSeat(s.ctx, fleet, "other", "bob"), api.ErrForbidden, "")
	wantRefusal(t, server.DeleteRoom(s.ctx, fleet, "other"), api.ErrForbidden, "")
	_, err = server.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region})
	wantRefusal(t, err, api.ErrForbidden, "")
	ended := []api.Report{{Name: "other", Session: other.Session, Phase: api.PhaseEnded}}
	_, err = server.Beat(s.ctx, fleet, api.Beat{Instance: other.Instance, Rooms: ended})
	wantRefusal(t, err, api.ErrForbidden, "")
	_, err = server.Beat(s.ctx, "another-fleet", api.Beat{Instance: own.Instance, Rooms: ended})
	if !errors.Is(err, api.ErrForbidden) {
		wantRefusal(t, err, api.ErrUnauthorized, "")
	}
	_, err = server.Beat(s.ctx, fleet, api.Beat{Instance: own.Instance, Rooms: append(ended, api.Report{Name: "made-up", Capacity: 4})})
	must.Do(t, err)
	_, err = s.admin.Room(s.ctx, fleet, "made-up")
	wantRefusal(t, err, api.ErrRoomNotFound, "")
	s.wantUntouched(other)

	must.Do(t, s.admin.StopProcess(s.ctx, fleet, own.Instance))
	s.awaitStop(own.Instance, api.StopOperator)
	testenv.Eventually(t, "the key to end", func() bool {
		_, err := server.Beat(s.ctx, fleet, api.Beat{Instance: own.Instance, Rooms: []api.Report{}})
		return errors.Is(err, api.ErrUnauthorized)
	})
}
