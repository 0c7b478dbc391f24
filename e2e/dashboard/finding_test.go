package dashboard

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/registry/api"
)

// seedThree makes rooms that each column puts in an order of its own. Fullest first, they are bravo, charlie, alpha.
func (s *studio) seedThree() {
	s.t.Helper()
	charlie := report("charlie", 2, 8)
	charlie.StudioState = "lobby"
	s.beatFrom("maze", "node-2", "asia", charlie)
	s.beatFrom("zoo", "node-1", "europe", report("bravo", 4, 4))
	s.beatFrom("kart", "node-3", "west", api.Report{Name: "alpha", Capacity: 4, Phase: api.PhaseSelfClosed})
}

func TestSearchMatchesNameServerInstanceOrRegion(t *testing.T) {
	s := newStudio(t)
	s.seedThree()
	p := s.open(adminKey, "")
	box := p.role("searchbox", "Search*")
	for _, c := range [][2]string{{"RAV", "bravo"}, {"kart", "alpha"}, {"node-2", "charlie"}, {"euro", "bravo"}} {
		box.fill(c[0])
		p.awaitRoute("#/rooms?env=dev&q=" + c[0])
		p.awaitRooms(c[1])
	}
	box.fill("a&b=#%")
	p.role("heading", "No room matches").await()
	p.reload()
	box.awaitIs("el.value", "a&b=#%")
	p.button("Clear search and filters").click()
	p.awaitRooms("bravo", "charlie", "alpha")
	box.awaitIs("el.value", "")
}

func TestHeadersSortBothWays(t *testing.T) {
	s := newStudio(t)
	s.seedThree()
	p := s.open(adminKey, "")
	head := p.css("thead")
	for _, c := range [][]string{
		{"Room", "ascending", "alpha", "bravo", "charlie"},
		{"Room", "descending", "charlie", "bravo", "alpha"},
		{"Game server", "ascending", "alpha", "charlie", "bravo"},
		{"Region", "ascending", "charlie", "bravo", "alpha"},
		{"Players", "descending", "bravo", "charlie", "alpha"},
		{"Players", "ascending", "alpha", "charlie", "bravo"},
		{"Instance", "ascending", "bravo", "charlie", "alpha"},
	} {
		head.button(c[0]).click()
		head.css("[aria-sort=" + c[1] + "]").awaitText(c[0])
		p.awaitRooms(c[2:]...)
	}
	// How these are ordered is the API's affair.
	for word, sort := range map[string]string{"State": "placement", "Heartbeat": "heartbeat", "Created": "created"} {
		head.button(word).click()
		p.until("a list by "+sort, func() bool { return p.asked("sort="+sort+"&order=asc") > 0 })
		p.settle()
	}
}

func TestHeadersFilter(t *testing.T) {
	s := newStudio(t)
	s.seedThree()
	p := s.open(adminKey, "")
	for _, c := range []struct {
		column, field, value, query string
		rooms                       []string
	}{
		{"Room", "hosting", "Pooled", "hosting=pooled", nil},
		{"Game server", "fleet", "kart", "fleet=kart", []string{"alpha"}},
		{"Game server", "region", "asia", "region=asia", []string{"charlie"}},
		{"Players", "min_free", "5", "min_free=5", []string{"charlie"}},
		{"State", "placement", "Full", "placement=full", []string{"bravo"}},
		{"State", "studio_state", "lobby", "studio_state=lobby", []string{"charlie"}},
		{"Heartbeat", "heartbeat", "Stale", "heartbeat=stale", nil},
		{"Instance", "instance", "node-3", "instance=node-3", []string{"alpha"}},
	} {
		p.button("Filter by " + c.column + "*").click()
		if field := p.css("[name=" + c.field + "]"); get[string](field, "el.localName") == "select" {
			field.choose(c.value)
		} else {
			field.fill(c.value)
		}
		p.button("Apply").click()
		p.awaitRoute("#/rooms?env=dev&" + c.query)
		p.awaitRooms(c.rooms...)
		p.button("Clear filter *").awaitText(c.value)
		p.button("Clear filter *").click()
		p.awaitRooms("bravo", "charlie", "alpha")
	}
}

func TestURLHoldsSearchFiltersAndOpenRoom(t *testing.T) {
	s := newStudio(t)
	s.seedThree()
	p := s.open(adminKey, "#/rooms?q=node&placement=full")
	p.awaitRooms("bravo")
	p.button("Filter by State or Studio (set)").click()
	p.role("combobox", "State").awaitIs("el.value", "full")
	p.axe("rooms-filter")
	p.press(kb.Escape)
	p.link("bravo").click()
	p.awaitRoute("#/rooms?env=dev&q=node&placement=full&room=zoo%2Fbravo")
	p.reload()
	p.dialog("bravo").await()

	p.back()
	p.dialog("*").awaitGone()
	p.role("searchbox", "Search*").awaitIs("el.value", "node")
	p.awaitRooms("bravo")
	p.back()
	p.role("searchbox", "Search*").awaitIs("el.value", "")
	p.awaitRooms("bravo", "charlie", "alpha")
}

func TestBadURLIsToldAndCanBeLeft(t *testing.T) {
	s := newStudio(t)
	s.seedThree()
	p := s.open(adminKey, "")
	p.expectFailed("status of 400", "status of 404")
	p.visit("#/rooms?placement=sideways")
	p.role("alert", "*").awaitText("placement", "sideways")
	p.button("Clear filter *").click()
	p.awaitRooms("bravo", "charlie", "alpha")
	p.visit("#/rooms?room=zoo%2Fnone")
	p.dialog("none").awaitText("This room is gone")
	p.visit("#/rooms?room=zoo%2F..")
	p.dialog("..").role("alert", "*").await()
	p.visit("#/nowhere")
	p.link("Go to Game Rooms").click()
	p.awaitRooms("bravo", "charlie", "alpha")
}

func TestLongListIsPaged(t *testing.T) {
	s := newStudio(t)
	rooms, names := emptyRooms(205)
	s.beat("arena", rooms...)
	p := s.open(adminKey, "")
	pager := p.css(".pager")
	p.awaitRooms(names[:100]...)
	pager.awaitText("1–100 of 205")
	// A second click before the answer must not count the same page twice.
	pager.button("Next").awaitIs("(el.click(), Promise.resolve().then(() => (el.click(), true)))", true)
	p.awaitRooms(names[100:200]...)
	pager.awaitText("101–200 of 205")
	pager.button("Next").click()
	p.awaitRooms(names[200:]...)
	pager.awaitText("201–205 of 205")
	pager.button("Next").awaitIs("el.disabled", true)
	pager.button("Previous").click()
	p.awaitRooms(names[100:200]...)

	box := p.css("input[type=search]")
	box.fill("r00")
	p.awaitRooms(names[:10]...)
	box.fill("")
	p.awaitRooms(names[:100]...)
}
