package dashboard

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/browser"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const listRequest = "GET /v1/envs/dev/rooms"

// setHidden minimises the tab's window, or brings it back.
func (p *page) setHidden(hidden bool) {
	p.t.Helper()
	window, err := ask[browser.GetWindowForTargetResult](p, "Browser.getWindowForTarget", args{})
	must.Do(p.t, err)
	state := "normal"
	if hidden {
		state = "minimized"
	}
	p.send("Emulation.setFocusEmulationEnabled", args{"enabled": !hidden})
	p.send("Browser.setWindowBounds", args{"windowId": window.WindowID, "bounds": args{"windowState": state}})
	p.awaitJS("document.hidden", hidden)
}

func TestListRefreshesByItselfUnlessPausedOrHidden(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("first", 1, 2))
	live, paused, hidden := s.open(adminKey, ""), s.open(adminKey, ""), s.open(adminKey, "")
	for _, p := range []*page{live, paused, hidden} {
		p.awaitRooms("first")
	}
	paused.role("switch", "Live").click()
	paused.role("switch", "Paused").awaitIs("el.ariaChecked", "false")
	hidden.setHidden(true)
	paused.until("the answers", paused.isIdle)
	hidden.until("the answers", hidden.isIdle)

	s.beat("arena", report("second", 0, 2))
	before := live.asked(listRequest)
	live.until("two refreshes", func() bool { return live.asked(listRequest) >= before+2 })
	live.awaitRooms("first", "second")
	live.link("Game Rooms 2 live").await()
	paused.awaitRooms("first")
	hidden.awaitRooms("first")

	paused.role("switch", "Paused").click()
	paused.awaitRooms("first", "second")
	hidden.setHidden(false)
	hidden.awaitRooms("first", "second")
}

func TestFullestComeFirstAndRowsKeepTheirPlace(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("a", 1, 8), report("b", 4, 8), report("c", 3, 4), report("d", 0, 8))
	p := s.open(adminKey, "")
	p.awaitRooms("c", "b", "a", "d")
	p.button("Sort again").awaitGone()

	s.beat("arena", report("a", 8, 8), report("new", 5, 8), api.Report{Name: "d", Capacity: 8, Phase: api.PhaseEnded})
	p.refresh()
	p.row("a").awaitText("8 / 8")
	p.awaitRooms("c", "new", "b", "a")
	p.button("Sort again").click()
	p.awaitRooms("a", "c", "new", "b")
}

// emptyRooms returns the reports and the names of r000, r001 and so on.
func emptyRooms(n int) (rooms []api.Report, names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("r%03d", i))
		rooms = append(rooms, report(names[i], 0, 8))
	}
	return rooms, names
}

func TestFocusSelectionAndScrollSurviveARefresh(t *testing.T) {
	s := newStudio(t)
	rooms, names := emptyRooms(40)
	s.beat("arena", rooms...)
	p := s.open(adminKey, "")
	p.awaitRooms(names...)
	button := p.button("Details of arena/r025")
	top := get[int](button, `(el.focus(), getSelection().selectAllChildren(el.closest("tr").querySelector(".instance bdi")),
		Math.round(el.getBoundingClientRect().top))`)
	p.awaitJS("scrollY > 500", true)

	// One row changes, one comes above the window, and two go there.
	ended := func(name string) api.Report { return api.Report{Name: name, Capacity: 8, Phase: api.PhaseEnded} }
	s.beat("arena", report("r025", 7, 8), report("a", 8, 8), ended("r001"), ended("r002"))
	p.refresh()
	p.row("r025").awaitText("7 / 8")
	button.awaitFocus()
	p.awaitJS("String(getSelection())", "server-1")
	button.awaitIs(fmt.Sprintf("Math.abs(el.getBoundingClientRect().top - %d) < 2", top), true)

	const withAge = `(el.closest("tr").querySelector(".heartbeat .quiet").firstChild.data = %q, el.closest("tr").offsetHeight)`
	if young, old := get[int](button, fmt.Sprintf(withAge, "0 s")), get[int](button, fmt.Sprintf(withAge, "59 min")); young != old {
		t.Errorf("a row grows from %d to %d pixels with its beat's age", young, old)
	}
}

func TestHalfWrittenFilterSurvivesARefresh(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 0, 2))
	p := s.open(adminKey, "")
	p.button("Filter by State or Studio").click()
	p.role("combobox", "State").choose("Full")
	field := p.role("combobox", "Studio state")
	field.fill("lob")
	s.beat("arena", report("duel", 1, 2))
	p.refresh()
	p.row("duel").awaitText("1 / 2")
	field.awaitFocus()
	field.awaitIs("el.value", "lob")
	p.role("combobox", "State").awaitIs("el.value", "full")
}
