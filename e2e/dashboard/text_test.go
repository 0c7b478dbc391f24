package dashboard

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func TestMarkupInUsersTextShowsAsText(t *testing.T) {
	s := newStudio(t)
	markup := func(what string) string { return `"><b id=made>` + what + `</b>&amp;<img src=x>` }
	s.beatFrom("arena", markup("instance"), "eu", api.Report{
		Name: "duel", Capacity: 2, Players: []string{markup("player")}, StudioState: markup("state"),
		Attributes: map[string]string{markup("label"): markup("value")},
		Connect:    api.Connect{Host: markup("host"), Transport: markup("transport"), String: markup("string")},
	})
	p := s.open(adminKey, "")
	shows := func(e element, whats ...string) {
		t.Helper()
		for _, what := range whats {
			e.awaitText(markup(what))
		}
		p.awaitJS(`document.getElementById("made")`, nil)
	}
	shows(p.row("duel"), "instance", "state")
	p.link("duel").click()
	shows(p.dialog("duel"), "instance", "state", "player", "label", "value", "host", "transport", "string")
	p.button("Remove from room*").click()
	shows(p.dialog("Remove from room?"), "player")

	p.expectFailed("status of 400")
	p.visit("#/rooms?studio_state=" + strings.ReplaceAll(markup("filter"), "&", "%26"))
	shows(p.button("Clear filter *"), "filter")
	p.visit("#/rooms?room=<b id=made>")
	p.dialog("<b id=made>").await()
	shows(p.element)
}

func TestLongestNamesBreakNoLayout(t *testing.T) {
	s := newStudio(t)
	name, room, text := strings.Repeat("W", limits.Name), strings.Repeat("W", limits.RoomName), strings.Repeat("W", limits.Text)
	s.beatFrom(name, text, name, api.Report{
		Name: room, Capacity: limits.Capacity, Players: []string{text}, StudioState: text, Private: true,
		Attributes: map[string]string{name: strings.Repeat("W", 1000)},
		Connect:    api.Connect{Host: text, Port: 65535, Transport: name, String: strings.Repeat("W", 2000)},
	})
	key, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: name, Role: api.RoleAdmin})
	must.Do(t, err)
	_, err = s.client(adminKey, name).UpdateFleet(s.ctx, "arena", api.FleetUpdate{HoldMS: ms(never)})
	must.Do(t, err)

	p := s.open(key.Key, "#/rooms?instance="+text)
	fits := func(view string, button element) {
		t.Helper()
		for width, size := range map[int64]string{1440: "wide", 390: "narrow"} {
			p.resize(width, 900)
			button.awaitIs("el.getBoundingClientRect().left >= 0 && el.getBoundingClientRect().right <= innerWidth", true)
			p.wantNoSidewaysScroll()
			p.shot("long-" + view + "-" + size)
		}
	}
	fits("rooms", p.button("Delete room *"))
	p.button("Details of *").click()
	fits("details", p.button("Copy connect string"))
	p.button("Remove from room*").click()
	fits("remove", p.button("Remove player"))
	p.button("Cancel").click()
	p.button("Delete room").click()
	fits("delete", p.dialog("Delete room?").button("Delete room"))
}
