package dashboard

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// wantAudited fails unless the audit log's newest entry is this one, and its page shows it.
func (s *studio) wantAudited(p *page, actor, action, target string) {
	s.t.Helper()
	log, err := s.admin.AuditPage(s.ctx, api.AuditQuery{Limit: 1})
	must.Do(s.t, err)
	if got := log.Entries[0]; got.Actor != actor || got.Action != action || got.Target != target {
		s.t.Errorf("the newest entry is %+v", got)
	}
	p.visit("#/audit")
	p.role("heading", "Audit log").await()
	p.css("main tbody tr:first-child").awaitText(actor, "duel")
}

func TestDeleteRoomAsksFirstAndIsAudited(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 2, 4), report("spared", 0, 4))
	p := s.open(s.key(api.RoleAdmin).Key, "")
	dialog := p.dialog("Delete room?")
	p.button("Delete room arena/duel").click()
	dialog.awaitText("arena/duel", "2 players inside", "told to end the match")
	p.axe("delete-room")
	dialog.button("Cancel").click()
	dialog.awaitGone()
	if p.asked("DELETE") > 0 {
		t.Fatal("Cancel deleted the room")
	}

	p.button("Delete room arena/duel").click()
	dialog.button("Delete*").click()
	dialog.awaitGone()
	p.row("duel").awaitText("Session closing")
	p.row("spared").awaitText("Open")
	if got := s.beat("arena", report("duel", 2, 4)).Commands; len(got) != 1 || got[0].Do != api.DoClose {
		t.Errorf("the server is told %+v", got)
	}
	s.wantAudited(p, "the-admin", "room.delete", "arena/duel")
}

func TestDeleteRoomSparesTheNextMatchOfItsName(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", api.Report{Name: "duel", Session: "1", Capacity: 4})
	p := s.open(adminKey, "")
	dialog := p.dialog("Delete room?")
	p.button("Delete room arena/duel").click()
	dialog.awaitText("nobody inside")
	next := api.Report{Name: "duel", Session: "2", Capacity: 4}
	s.beat("arena", next)
	dialog.button("Delete*").click()
	dialog.awaitText("another match has taken")
	if got := s.beat("arena", next).Commands; len(got) > 0 {
		t.Errorf("the next match is told %+v", got)
	}
}

func TestRemoveFromRoomAsksFirstAndIsAudited(t *testing.T) {
	s := newStudio(t)
	const player = "a/b ?#%2F é"
	room := api.Report{Name: "duel", Capacity: 4, Players: []string{player, "spared"}}
	s.beat("arena", room)
	p := s.open(s.key(api.RoleAdmin).Key, "#/rooms?room=arena%2Fduel")
	dialog := p.dialog("Remove from room?")
	p.button("Remove from room: " + player).click()
	dialog.awaitText(player, "arena/duel", "told to disconnect")
	p.axe("remove-player")
	dialog.button("Remove*").click()
	p.dialog("duel").css("tbody :is(th, .badge)").awaitTexts("spared", "Connected", player, "Removed")
	p.awaitJS(`document.activeElement.closest("dialog") !== null`, true)
	if got := s.beat("arena", room).Commands; len(got) != 1 || got[0].Do != api.DoKick || got[0].Player != player {
		t.Errorf("the server is told %+v", got)
	}
	s.wantAudited(p, "the-admin", "player.remove", "arena/duel/"+player)
}

func TestPanelShowsTeamsAndKicksWithNoBan(t *testing.T) {
	s := newStudio(t)
	room := api.Report{Name: "duel", Teams: map[string]api.Team{
		"red": {Capacity: 5, Players: []string{"ada"}}, "watch": {Capacity: 2, Spectators: true, Players: []string{"fan"}},
	}}
	s.beat("arena", room)
	p := s.open(s.key(api.RoleAdmin).Key, "#/rooms?room=arena%2Fduel")
	p.dialog("duel").awaitText("1 of 5", "watch (spectators)", "Team red")
	p.shot("teams")
	p.button("Kick: ada").click()
	p.button("Kick player").click()
	p.dialog("Kick this player?").awaitGone()
	if got := s.beat("arena", room).Commands; len(got) != 1 || got[0].Do != api.DoKick || got[0].Player != "ada" {
		t.Errorf("the server is told %+v", got)
	}
	s.wantAudited(p, "the-admin", "player.kick", "arena/duel/ada")
}

func TestPlayerNamedWithDotsDoesNotGetTheRoomDeleted(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", api.Report{Name: "duel", Capacity: 4, Players: []string{"..", "."}})
	p := s.open(adminKey, "#/rooms?room=arena%2Fduel")
	for _, player := range []string{"..", "."} {
		p.button("Remove from room: " + player).click()
		p.button("Remove player").click()
		p.role("alert", "*").awaitText("Use the command line")
		p.button("Cancel").click()
	}
	room, err := s.admin.Room(s.ctx, "arena", "duel")
	must.Do(t, err)
	if p.asked("DELETE") > 0 || room.Placement != api.PlacementOpen {
		t.Errorf("after %d deletions the room is %s", p.asked("DELETE"), room.Placement)
	}
}

func TestDialogsSayWhatUsherCannotDoWithoutCommands(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("plain", "--no-sdk")
	s.hostRoom("plain", "duel")
	s.reserve("plain", "duel", "ann")
	p := s.open(adminKey, "#/rooms?room=plain%2Fduel")
	p.button("Remove from room: ann").click()
	p.dialog("Remove from room?").awaitText("takes no commands", "cannot disconnect the player")
	p.button("Cancel").click()
	p.button("Delete room").click()
	p.dialog("Delete room?").awaitText("takes no commands", "cannot ask it to end the match")
	p.dialog("Delete room?").button("Delete*").click()
	p.dialog("duel").awaitText("This room was destroyed")
}

func TestWholePageWorksByKeyboard(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2), report("full", 2, 2))
	p := newPage(t, s.url)
	use := func(e element, keys string) { t.Helper(); p.tabTo(e); p.press(keys) }
	p.load("/ui/")
	p.css("input[name=key]").awaitFocus()
	p.press(adminKey + kb.Enter)
	use(p.button("Skip to the content"), kb.Enter)
	p.role("main", "*").awaitFocus()

	use(p.button("Full 1"), " ")
	p.awaitRooms("full")
	p.press(" ")
	p.awaitRooms("full", "duel")
	use(p.role("searchbox", "Search*"), "arena")
	p.awaitRoute("#/rooms?env=dev&q=arena")
	use(p.css("thead").button("Room"), kb.Enter)
	p.awaitRooms("duel", "full")
	filter := p.button("Filter by Players*")
	use(filter, kb.Enter)
	p.press(kb.Tab + "1" + kb.Enter)
	p.awaitRooms("duel")
	filter.awaitFocus()

	use(p.link("duel"), kb.Enter)
	remove := p.button("Remove from room: duel-p1")
	use(remove, kb.Enter)
	p.button("Cancel").awaitFocus()
	p.press(kb.Escape)
	remove.awaitFocus()
	p.press(kb.Enter)
	use(p.button("Remove player"), kb.Enter)
	p.dialog("duel").row("duel-p1").awaitGone()
	p.dialog("Remove from room?").awaitGone()
	p.press(kb.Escape)
	p.link("duel").awaitFocus()

	trash := p.button("Delete room arena/duel")
	use(trash, kb.Enter)
	use(p.button("Delete room"), kb.Enter)
	p.dialog("*").awaitGone()
	use(p.role("switch", "Live"), " ")
	p.role("switch", "Paused").awaitFocus()
	use(p.button("Sign out"), kb.Enter)
	p.css("input[name=key]").awaitFocus()

	room, err := s.admin.Room(s.ctx, "arena", "duel")
	must.Do(t, err)
	if room.Placement != api.PlacementSessionClosing || slices.ContainsFunc(room.Roster, func(e api.RosterEntry) bool { return e.Player == "duel-p1" }) {
		t.Errorf("the room is %s", quote(room))
	}
}
