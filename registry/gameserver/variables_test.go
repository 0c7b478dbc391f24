package gameserver_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

func TestVariablesFillOnlyTheEmptyOptionsOfAnExternalServer(t *testing.T) {
	h := newHost(t)
	t.Setenv("USHER_ROOMS_FILE", "")
	h.start(func(o *gameserver.Options) { o.Region = "us" })
	room, _ := h.AddRoom(gameserver.RoomOptions{Name: "m"})
	report := h.awaitReport("m/"+room.Session(), api.PhaseOpen)
	if beat := h.awaitFirstBeat(); beat.Region != "us" || beat.Instance != "p1" || report.Connect != (api.Connect{Host: "203.0.113.7", Port: 30001, Transport: "udp"}) {
		t.Fatalf("got %+v", beat)
	}
}

func TestBadVariableIsNamed(t *testing.T) {
	for want, variables := range map[string][]string{
		"USHER_INSTANCE":    {"INSTANCE="},
		"USHER_FLEET":       {"FLEET="},
		"USHER_PUBLIC_PORT": {"ROOMS_FILE=", "PUBLIC_PORT=70000"},
		"USHER_ROOM_CONFIG": {"ROOMS_FILE=", "URL=", "KEY=", "ROOM_CONFIG={"},
	} {
		t.Run(want, func(t *testing.T) {
			h := newHost(t)
			for _, variable := range variables {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("USHER_"+name, value)
			}
			if _, err := gameserver.New(gameserver.Options{HTTPClient: &http.Client{Transport: h}}); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
		})
	}
}

func TestKeyWithoutAURLDoesNotLetAnyoneIn(t *testing.T) {
	t.Setenv("USHER_URL", "")
	if _, err := gameserver.New(gameserver.Options{Key: "k"}); err == nil {
		t.Fatal("the server runs alone")
	}
	t.Setenv("USHER_KEY", "k")
	if _, err := gameserver.New(gameserver.Options{}); err == nil || !strings.Contains(err.Error(), "USHER_URL") {
		t.Fatalf("with USHER_KEY, got %v", err)
	}
}

func TestWithoutUsherTheGameGetsARoomAndPlayersAndSendsNothing(t *testing.T) {
	h := newHost(t)
	t.Setenv("USHER_URL", "")
	t.Setenv("USHER_KEY", "")
	t.Setenv("USHER_ROOMS_FILE", "")
	t.Setenv("USHER_ROOM_CONFIG", `{"map":"docks"}`)
	room := h.start().room("")
	h.awaitTold("open local/" + room.Session())
	if admission, err := room.Admit(t.Context(), "bob"); admission.Player != "bob" || string(admission.Config) != `{"map":"docks"}` {
		t.Fatalf("got %+v, %v", admission, err)
	}
	room.AddPlayer("bob")
	room.SetCapacity(1)
	for ticket, want := range map[string]error{"bob": nil, "eve": api.ErrRoomFull, "": api.ErrTicketInvalid, "\x1b[2J": api.ErrTicketInvalid} {
		if _, err := h.room("local").Admit(t.Context(), ticket); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", ticket, err, want)
		}
	}
	room.End("over")
	if next := h.room("local"); next.Session() == room.Session() {
		t.Fatal("the next player got the match that has ended")
	}
	if err := h.Close(t.Context()); err != nil || len(h.beats.all()) > 0 || len(h.errors.all()) != 1 {
		t.Fatalf("got %v, the beats %v and the warnings %v", err, h.beats.all(), h.errors.all())
	}
}
