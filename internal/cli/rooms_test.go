package cli

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRoomsListsWithOrWithoutItsVerbAndFilters(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m1", Capacity: 4, Players: []string{"p1"}, StudioState: "lobby", Attributes: map[string]string{"mode": "a=b,c"}})
	s.beat("arena", "us", api.Report{Name: "m2", Capacity: 1, Players: []string{"p2"}})
	s.beat("duel", "eu", api.Report{Name: "m3", Capacity: 2, Private: true})
	s.has(s.ok("rooms"), "ROOM REGION PLAYERS", "arena/m1 eu 1/4 0 open fresh pod-eu lobby", "private")
	for flags, want := range map[string]string{
		"": "m2m1m3", "list": "m2m1m3", "--limit 1": "m2", "list --fleet duel": "m3", "--region us": "m2", "--instance pod-eu": "m1m3",
		"--placement full": "m2", "--heartbeat stale": "", "--hosting pooled": "", "--studio-state lobby": "m1", "--min-free 3": "m1",
		"--attr mode=a=b,c": "m1", "--search DUE": "m3", "--sort name --order desc": "m3m2m1", "--env other": "",
	} {
		rooms, got := decoded[api.RoomList](s, "rooms "+flags).Rooms, ""
		for _, room := range rooms {
			got += room.Name
		}
		if got != want || rooms == nil {
			t.Errorf("rooms %s gave %q, want %q", flags, got, want)
		}
	}
	s.has(s.ok("rooms show arena/m1"), "1 of 4 taken", "mode=a=b,c", "p1 connected")
}

func TestRoomsListsPastOnePage(t *testing.T) {
	s := realShell(t)
	for i := range 11 {
		reports := make([]api.Report, 91)
		for j := range reports {
			reports[j] = api.Report{Name: fmt.Sprint(i, "-", j), Capacity: 1}
		}
		s.beat("arena", "eu", reports...)
	}
	if n := len(decoded[api.RoomList](s, "rooms").Rooms); n != 1001 {
		t.Fatal(n)
	}
}

func TestOperatorKicksDrainsAndDeletesARoom(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4, Players: []string{"-a/b%", "p2"}})
	s.has(s.ok("rooms kick arena/m -- -a/b%"), "Removed -a/b% from arena/m (environment dev)")
	if player := must.Get(s.api.Player(t.Context(), "-a/b%")); len(player.RemovedFrom) != 1 {
		t.Fatal(player)
	}
	s.ok("rooms drain arena/m --closes-in 1h")
	s.has(s.ok("rooms show arena/m"), "Placement draining", "Drain operator, closes in")
	s.ok("rooms drain arena/m --undo")
	if room := s.room("m"); room.Placement != api.PlacementOpen {
		t.Fatal(room)
	}
	if got := decoded[receipt](s, "rooms delete arena/m"); got != (receipt{Action: "room.delete", Env: "dev", Target: "arena/m"}) || s.room("m").Placement != api.PlacementSessionClosing {
		t.Fatal(got, s.room("m"))
	}
}

func TestRoomThatTakesNoCommandsIsSaidTo(t *testing.T) {
	for _, takes := range []bool{true, false} {
		s := fakeShell(t, func() (int, any) {
			room := api.Room{ID: "arena/m", Status: api.StatusActive, TakesCommands: takes}
			return 200, struct {
				api.Room
				api.RoomList
			}{room, api.RoomList{Rooms: []api.Room{room}}}
		})
		for _, line := range []string{"rooms", "rooms show arena/m", "rooms kick arena/m p", "rooms kick arena/m p --json", "rooms drain arena/m"} {
			if stdout, stderr := s.exits(0, line); strings.Contains(stdout+stderr, "takes no commands") == takes {
				t.Errorf("%s, when takes_commands is %v: %s%s", line, takes, stdout, stderr)
			}
		}
	}
}

func (s shell) awaits(out *screen, part string) {
	s.Helper()
	testenv.Eventually(s, part, func() bool { return strings.Contains(out.String(), part) })
}

func TestWatchWritesOneLineForEachChange(t *testing.T) {
	for _, what := range []string{"arena/m", "--fleet arena", "arena/m --json"} {
		s := realShell(t)
		s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4})
		out, stop := s.start("rooms watch --interval 100ms " + what)
		s.awaits(out, "seen")
		s.beat("arena", "eu", api.Report{Name: "m", Capacity: 4, Players: []string{"p"}})
		s.awaits(out, "changed")
		s.beat("arena", "eu", api.Report{Name: "m", Phase: api.PhaseEnded})
		s.awaits(out, "gone")
		if code := stop(); code != 0 || strings.Count(out.String(), "arena/m") != 3 {
			t.Errorf("%s: exit %d\n%s", what, code, out)
		}
	}
}

func TestWatchOutlastsAnOutageAndMentionsItOnce(t *testing.T) {
	var looks atomic.Int32
	s := fakeShell(t, func() (int, any) {
		n := int(looks.Add(1))
		if n == 2 || n == 3 {
			return 503, api.ErrUnavailable.Errorf("Redis is away")
		}
		return 200, api.Room{ID: "arena/m", Players: min(n, 2)}
	})
	out, stop := s.start("rooms watch arena/m --interval 100ms")
	s.awaits(out, "changed")
	if code := stop(); code != 0 || strings.Count(out.String(), "Redis is away") != 1 || strings.Contains(out.String(), "gone") {
		t.Fatalf("exit %d\n%s", code, out)
	}
}
