package dashboard

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// The longest names that the API takes. awkwardText also has markup, and what means something in a URL.
var (
	widestFleet = strings.Repeat("W", 64)
	widestRoom  = strings.Repeat("M", 100)
	awkwardText = `<img src=x onerror=alert(1)> a/b?c&d#e%` + strings.Repeat("W", 89)
)

// wantSoundAtBothWidths checks a view with axe-core, and that nothing in it spills out of its cell or the window.
func (p *page) wantSoundAtBothWidths(view string) {
	p.t.Helper()
	for _, width := range []int64{390, 1440} {
		p.resize(width, 900)
		p.wantNoSidewaysScroll()
		p.awaitJS(`[...document.querySelectorAll("tbody tr > *, .card")].filter((el) => el.scrollWidth > el.clientWidth).map((el) => el.innerText)`, []string{})
		p.axe(fmt.Sprint(view, "-", width))
	}
}

func TestPlayersAreSearchedAndPaged(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("big", 101, 200), report("duel", 2, 2))
	p := s.open(adminKey, "#/players")
	p.css(".pager").awaitText("1–100 of 103")
	p.css(".pager").button("Next").click()
	p.css("tbody th").awaitTexts("big-p99", "duel-p1", "duel-p2")

	search := p.role("searchbox", "Search by player id")
	search.fill("DUEL")
	p.awaitRoute("#/players?env=dev&q=DUEL")
	p.css("tbody th").awaitTexts("duel-p1", "duel-p2")
	p.css(".pager").awaitText("1–2 of 2")
	search.fill("nobody")
	p.text("No player matches").await()
	p.button("Clear search").click()
	p.css(".pager").awaitText("of 103")
}

func TestPlayerDetailsFollowThePlayerAndLinkToTheRoom(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 0, 2))
	p := s.open(adminKey, "#/players?player=ann")
	details := p.dialog("ann")
	details.awaitText("This player has no seat in dev", "No room has removed this player")

	ticket := s.reserve("arena", "duel", "ann").Tickets[0].Ticket
	p.refresh()
	details.row("arena/duel").awaitText("Held")
	_, err := s.admin.Admit(s.ctx, "arena", "duel", ticket)
	must.Do(t, err)
	p.refresh()
	details.row("arena/duel").awaitText("Admitted", "Free seat")
	s.beat("arena", api.Report{Name: "duel", Capacity: 2, Players: []string{"ann"}})
	p.refresh()
	details.row("arena/duel").awaitText("Connected")
	details.button("Free seat*").awaitGone()

	details.link("arena/duel").click()
	p.dialog("duel").link("ann").click()
	p.awaitRoute("#/players?env=dev&player=ann")
	details.row("arena/duel").await()
}

func TestAdminRemovesAPlayerByKeyboard(t *testing.T) {
	s := newStudio(t)
	duel := api.Report{Name: "duel", Capacity: 2, Players: []string{awkwardText}}
	s.beat("arena", duel)
	p := s.open(adminKey, "#/players")
	p.tabTo(p.link(awkwardText))
	// One event, as from a keyboard. press sends the character apart, which would reach the drawer's Close button.
	p.send("Input.dispatchKeyEvent", args{"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"})
	details := p.dialog(awkwardText)
	p.tabTo(details.button("Remove from room arena/duel"))
	p.press(kb.Enter)
	p.tabTo(p.dialog("Remove from room?").button("Remove player"))
	p.press(kb.Enter)
	details.css(".places").awaitText("Removed arena/duel")
	if commands := s.beat("arena", duel).Commands; len(commands) == 0 || commands[0].Player != awkwardText {
		t.Errorf("the server was told %+v, want a kick", commands)
	}
	p.press(kb.Escape)
	p.link(awkwardText).awaitFocus()
	p.row(awkwardText).awaitText("Removed arena/duel")
}

func TestRemovalFromARoomThatHasEndedSaysSo(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	p := s.open(adminKey, "#/players")
	p.role("switch", "Live").click()
	p.link("duel-p1").click()
	remove := p.dialog("duel-p1").button("Remove from room arena/duel")
	remove.await()
	p.settle()
	s.beat("arena", api.Report{Name: "duel", Phase: api.PhaseEnded})
	p.expectFailed("/rooms/duel")
	remove.click()
	p.dialog("duel-p1").awaitText("Could not remove the player from arena/duel", "has no seat")
}

func TestMatchmakerFreesASeatAndViewerOnlyLooks(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 0, 2))
	s.reserve("arena", "duel", "ann")
	p := s.open(s.key(api.RoleViewer).Key, "#/players?player=ann")
	seat := p.dialog("ann").row("arena/duel")
	seat.awaitText("Held")
	seat.css("button").awaitGone()

	p = s.open(s.key(api.RoleMatchmaker).Key, "#/players?player=ann")
	seat = p.dialog("ann").row("arena/duel")
	seat.css("button").awaitTexts("Free seat")
	seat.button("Free seat in arena/duel").click()
	p.dialog("Free this seat?").awaitText("ann in arena/duel", "not banned")
	p.axe("players-free")
	p.dialog("Free this seat?").button("Free seat").click()
	p.dialog("ann").awaitText("has no seat", "No room has removed this player")
}

func TestPlayersPageIsSoundEmptyAndBusy(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "#/players")
	p.text("No players in this environment").await()
	p.wantSoundAtBothWidths("players-empty")

	s.beat(widestFleet, api.Report{Name: widestRoom, Capacity: 8, Players: []string{awkwardText}})
	s.beat("arena", report("duel", 2, 4), report("ctf", 3, 8))
	s.reserve("arena", "ctf", awkwardText, "ann")
	for _, player := range []string{awkwardText, "duel-p2"} {
		must.Do(t, s.admin.RemovePlayer(s.ctx, "arena", "duel", player))
	}
	for _, fleet := range []string{"lobby", "racing"} {
		s.beat(fleet, api.Report{Name: "main", Capacity: 8, Players: []string{awkwardText}})
	}
	p.refresh()
	p.row(awkwardText).awaitText("Connected", "Held arena/ctf", "and 1 more", "Removed arena/duel")
	p.wantSoundAtBothWidths("players-busy")
	p.visit("#/players?player=" + url.QueryEscape(awkwardText))
	p.dialog(awkwardText).css("tbody tr").awaitCount(4)
	p.wantSoundAtBothWidths("players-details")
}
