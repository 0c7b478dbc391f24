package dashboard

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// seedEveryState makes a room in each state that an external server can bring about.
func (s *studio) seedEveryState() {
	s.t.Helper()
	open, selfClosed := report("open", 3, 8), report("shut", 1, 8)
	open.StudioState, selfClosed.Phase = "Warm-up", api.PhaseSelfClosed
	s.beat("arena", open, selfClosed, report("full", 2, 2), report("over", 3, 2), report("closing", 0, 8), report("disputed", 2, 8))
	s.reserve("arena", "open", "ann", "bob")
	must.Do(s.t, s.admin.DeleteRoom(s.ctx, "arena", "closing"))
	must.Do(s.t, s.admin.RemovePlayer(s.ctx, "arena", "disputed", "disputed-p1"))
	s.beat("arena", report("disputed", 2, 8))

	s.set("brief", api.FleetUpdate{RoomLifetimeMS: ms(100), DrainMS: ms(never)})
	s.beatFrom("brief", "pod-7", "us", report("aged", 1, 16))
	s.set("quiet", api.FleetUpdate{BeatIntervalMS: ms(100), StaleAfterMS: ms(300)})
	s.beatFrom("quiet", "box-9", "asia", report("silent", 1, 32))
	testenv.Eventually(s.t, "a stale room and a draining one", func() bool {
		s.beatFrom("brief", "pod-7", "us", report("aged", 1, 16))
		summary, err := s.admin.Summary(s.ctx, "")
		must.Do(s.t, err)
		return strings.Contains(quote(summary), `"stale":1`) && strings.Contains(quote(summary), `"draining":1`)
	})
}

func TestEmptyListExplainsHowAServerRegisters(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "")
	p.role("heading", "No live rooms in this environment").await()
	p.link("Game Rooms 0 live").await()
	p.text("Rooms are not made here").await()
	p.axe("rooms-empty")

	// The command that it gives is a beat that works.
	command := p.button("Copy command").copied()
	if !strings.Contains(command, s.url+"/v1/envs/dev/fleets/arena/heartbeat") {
		t.Fatalf("the command is %s", command)
	}
	s.set("arena", api.FleetUpdate{})
	p.run(`fetch("/v1/envs/dev/fleets/arena/heartbeat", { method: "POST", headers: { Authorization: "Bearer ` + adminKey + `" }, body: ` +
		quote(strings.Split(command, "'")[1]) + ` })`)
	p.refresh()
	p.awaitRooms("match-1")
}

func TestColumnsShowEachStateInWords(t *testing.T) {
	s := newStudio(t)
	s.seedEveryState()
	p := s.open(adminKey, "")
	p.role("table", "Game rooms").css("thead th").awaitTexts(
		"Room", "Game server · Region", "Players", "State · Studio", "Heartbeat", "Created", "Instance", "Actions")
	for _, want := range [][]string{
		// name, tags, game server and region, players, state, heartbeat, instance
		{"open", "External", "arena eu", "3 / 8 +2 held", "Open (Warm-up)", "Fresh", "server-1"},
		{"full", "External", "arena eu", "2 / 2", "Full", "Fresh", "server-1"},
		{"over", "External", "arena eu", "3 / 2 1 over", "Full", "Fresh", "server-1"},
		{"shut", "External", "arena eu", "1 / 8", "Self-closed", "Fresh", "server-1"},
		{"closing", "External", "arena eu", "0 / 8", "Session closing", "Fresh", "server-1"},
		{"disputed", "External Roster mismatch", "arena eu", "2 / 8", "Open", "Fresh", "server-1"},
		{"aged", "External", "brief us", "1 / 16", "Draining", "Fresh", "pod-7"},
		{"silent", "External", "quiet asia", "1 / 32", "Open", "Stale", "box-9"},
	} {
		p.row(want[0]).css(".name, .tags, td.server, td.players, .state .line, .heartbeat .badge, td.instance").awaitTexts(want...)
	}
	p.row("silent").css("td.heartbeat").awaitIs(`/Stale\s+[\d.]+ (s|min) ago/.test(el.innerText)`, true)
	room, err := s.admin.Room(s.ctx, "arena", "open")
	must.Do(t, err)
	p.row("open").css("td.created time").awaitIs("el.dateTime", room.CreatedAt)
	p.row("open").css(".bar").awaitIs("[...el.children].map((part) => Math.round(8 * part.offsetWidth / el.offsetWidth))", []int{3, 0, 2})
	p.button("Details of *").awaitCount(8)
	p.button("Delete room *").awaitCount(8)

	countdown := p.row("aged").text("closes in")
	first := get[string](countdown, "el.textContent")
	countdown.awaitIs(`/^closes in \d+:\d\d$/.test(el.textContent) && el.textContent !== `+quote(first), true)
	p.axe("rooms")
	p.resize(390, 844)
	p.wantNoSidewaysScroll()
	p.axe("rooms-narrow")
}

func TestSummaryCountsRoomsAndFiltersByThem(t *testing.T) {
	s := newStudio(t)
	s.seedEveryState()
	p := s.open(adminKey, "")
	counts := []string{"Open 3", "Full 2", "Draining 1", "Self-closed 1", "Session closing 1", "Fresh 7", "Stale 1"}
	p.role("group", "Rooms by *").css("button").awaitTexts(counts...)
	p.button("Open 3").click()
	p.awaitRooms("open", "disputed", "silent")
	p.button("Open 3").awaitIs("el.ariaPressed", "true")
	p.button("Stale 1").click()
	p.awaitRooms("silent")
	p.awaitRoute("#/rooms?env=dev&placement=open&heartbeat=stale")
	p.role("group", "Rooms by *").css("button").awaitTexts(counts...)
	p.button("Stale 1").click()
	p.button("Full 2").click()
	p.awaitRooms("over", "full")
}
