package gameserver_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

// host plays the agent and the front end, so that a test decides in which order a process hears of things.
// It asks for one beat an hour: every beat that a test sees was sent for a reason.
type host struct {
	*gameserver.Server
	t    *testing.T
	file string
	// commands go out with every reply.
	commands atomic.Pointer[[]api.Command]
	// down fails beats, but not admissions.
	down     atomic.Bool
	failures atomic.Int64
	beats    list[api.Beat]
	told     list[string]
	errors   list[error]
}

func newHost(t *testing.T, rooms ...string) *host {
	h := &host{t: t, file: filepath.Join(t.TempDir(), "rooms.json")}
	for name, value := range map[string]string{
		"URL": "http://usher.invalid", "KEY": "process-key", "ENV": "live", "FLEET": "arena", "INSTANCE": "p1", "REGION": "eu",
		"PUBLIC_HOST": "203.0.113.7", "PUBLIC_PORT": "30001", "TRANSPORT": "udp", "ROOMS_FILE": h.file,
	} {
		t.Setenv("USHER_"+name, value)
	}
	h.command()
	h.list(rooms...)
	return h
}

func (h *host) start(edits ...func(*gameserver.Options)) *host {
	note := func(what string) func(*gameserver.Room) {
		return func(room *gameserver.Room) { h.told.add(what + " " + room.Name() + "/" + room.Session()) }
	}
	options := gameserver.Options{
		HTTPClient: &http.Client{Transport: h}, OnOpen: note("open"), OnSuspend: note("suspend"), OnError: h.errors.add,
		OnClose: func(room *gameserver.Room, _ string) { note("close")(room) },
	}
	for _, edit := range edits {
		edit(&options)
	}
	var err error
	if h.Server, err = gameserver.New(options); err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { h.Close(h.t.Context()) })
	return h
}

func (h *host) RoundTrip(request *http.Request) (*http.Response, error) {
	var reply any = api.Admission{Player: "ada", Config: json.RawMessage(`{"map":"docks"}`)}
	switch {
	case !strings.HasPrefix(request.URL.String(), "http://usher.invalid/v1/envs/live/fleets/arena/") || request.Header.Get("Authorization") != "Bearer process-key":
		return nil, fmt.Errorf("%s is not what the variables name", request.URL)
	case strings.HasSuffix(request.URL.Path, "/admit"):
	case h.down.Load():
		h.failures.Add(1)
		return nil, errors.New("down")
	default:
		var beat api.Beat
		json.NewDecoder(request.Body).Decode(&beat)
		reply = api.BeatReply{NextBeatMS: 3_600_000, Commands: *h.commands.Load()}
		h.beats.add(beat)
	}
	body, _ := json.Marshal(reply)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// list writes the file. Here and below, a room is "name/session".
func (h *host) list(rooms ...string) {
	var file api.RoomsFile
	for _, room := range rooms {
		name, session, _ := strings.Cut(room, "/")
		file.Rooms = append(file.Rooms, api.HostedRoom{
			Name: name, Session: session, Capacity: 4, Private: true, Attributes: map[string]string{"mode": "ctf"}, Config: json.RawMessage(`[1]`),
		})
	}
	text, _ := json.Marshal(file)
	h.write(text)
}

func (h *host) write(text []byte) {
	if err := errors.Join(os.WriteFile(h.file+".new", text, 0o600), os.Rename(h.file+".new", h.file)); err != nil {
		h.t.Fatal(err)
	}
}

// command takes commands like "open m/1".
func (h *host) command(lines ...string) {
	var commands []api.Command
	for _, line := range lines {
		do, room, _ := strings.Cut(line, " ")
		command := api.Command{Do: api.Action(do)}
		command.Room, command.Session, _ = strings.Cut(room, "/")
		if command.Do == api.DoOpen {
			command.Opening = &api.Opening{Capacity: 4, Private: true, Attributes: map[string]string{"mode": "ctf"}, Config: json.RawMessage(`[1]`)}
		}
		commands = append(commands, command)
	}
	h.commands.Store(&commands)
}

func (h *host) room(name string) *gameserver.Room {
	h.t.Helper()
	room, err := h.Room(h.t.Context(), name)
	if err != nil {
		h.t.Fatal(err)
	}
	return room
}

// reports returns the reports so far of a room in a phase.
func (h *host) reports(room string, phase api.Phase) (found []api.Report) {
	for _, beat := range h.beats.all() {
		for _, report := range beat.Rooms {
			if report.Name+"/"+report.Session == room && report.Phase == phase {
				found = append(found, report)
			}
		}
	}
	return found
}

func (h *host) awaitReport(room string, phase api.Phase) api.Report {
	h.t.Helper()
	testenv.Eventually(h.t, fmt.Sprint(room, " to be reported as ", phase), func() bool { return len(h.reports(room, phase)) > 0 })
	return h.reports(room, phase)[0]
}

// settle changes a live room until a reply with the present commands has been acted on.
func (h *host) settle(room *gameserver.Room) {
	h.t.Helper()
	for range 3 {
		before := len(h.beats.all())
		room.SetStudioState(fmt.Sprint(before))
		testenv.Eventually(h.t, "a beat", func() bool { return len(h.beats.all()) > before })
	}
}

func (h *host) awaitTold(want ...string) {
	h.t.Helper()
	testenv.Eventually(h.t, fmt.Sprint("the callbacks ", want), func() bool { return len(h.told.all()) >= len(want) })
	if got := h.told.all(); !slices.Equal(got, want) {
		h.t.Fatalf("callbacks: %q, want %q", got, want)
	}
}
