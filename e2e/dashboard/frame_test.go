package dashboard

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// awaitRooms waits for the list to have just these rooms, in this order.
func (p *page) awaitRooms(names ...string) {
	p.t.Helper()
	p.awaitJS(`[...document.querySelectorAll("table.rooms tbody th a")].map((a) => a.textContent).join(" ")`, strings.Join(names, " "))
}

func TestEnvironmentChoosesTheRoomsAndTheSidebarCount(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("in-dev", 0, 2))
	prod := s.client(adminKey, "prod")
	_, err := prod.UpdateFleet(s.ctx, "arena", api.FleetUpdate{StaleAfterMS: ms(never), RemoveAfterMS: ms(never)})
	must.Do(t, err)
	_, err = prod.Beat(s.ctx, "arena", api.Beat{Instance: "i", Rooms: []api.Report{report("a", 0, 2), report("b", 0, 2)}})
	must.Do(t, err)

	p := s.open(adminKey, "")
	picker := p.role("combobox", "Environment")
	picker.awaitIs("el.value", "dev")
	p.awaitRooms("in-dev")
	p.link("Game Rooms 1 live").await()
	picker.choose("prod")
	p.awaitRooms("a", "b")
	p.link("Game Rooms 2 live").await()
	p.awaitRoute("#/rooms?env=prod")
	p.link("Players").awaitIs("el.hash", "#/players?env=prod")
	p.back()
	p.awaitRooms("in-dev")
	picker.awaitIs("el.value", "dev")

	confined, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "prod-only", Role: api.RoleViewer, Env: "prod"})
	must.Do(t, err)
	// A refresh falls due just as the key changes. The page that has gone must not ask with the new key.
	p.settle()
	p.run(`addEventListener("hashchange", () => {
		const send = fetch
		window.outOfReach = []
		window.fetch = (url, how) => (url.pathname.includes("/dev/") && outOfReach.push(url.pathname), send(url, how))
		document.dispatchEvent(new Event("visibilitychange"))
	}, {once: true})`)
	p.visit("#key=" + confined.Key)
	p.awaitRooms("a", "b")
	p.awaitJS("outOfReach.join()", "")
	picker.awaitIs("[...el.options].map((option) => option.value)", []string{"prod"})
	p.visit("#/rooms?env=dev")
	p.link("Go to Game Rooms in prod").click()
	p.awaitRooms("a", "b")
}

func TestKeyOfOneFleetSeesItsRooms(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("mine", 0, 2))
	s.beat("other", report("theirs", 0, 2))
	key, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "arena-only", Role: api.RoleViewer, Env: "dev", Fleet: "arena"})
	must.Do(t, err)
	p := s.open(key.Key, "")
	p.awaitRooms("mine")
	p.link("Game Rooms 1 live").await()
	p.link("mine").click()
	p.dialog("mine").fact("Region").awaitText("eu")
}

func TestOutageIsToldMarksDataAsOldAndEnds(t *testing.T) {
	s := newStudio(t, func(config *server.Config) { config.RedisURL = testenv.RedisURL(t) })
	s.beat("arena", report("before", 1, 2))
	p := s.open(adminKey, "")
	p.expectFailed("net::ERR_")
	p.awaitRooms("before")

	s.stop()
	p.refresh()
	p.role("alert", "*").awaitText("usher is not answering", "old data")
	p.awaitRooms("before")
	p.axe("outage")
	p.button("Delete room arena/before").click()
	p.button("Delete room").click()
	p.dialog("Delete room?").role("alert", "*").awaitText("usher does not answer")
	p.button("Cancel").click()

	s.start()
	s.beat("arena", report("after", 0, 2))
	p.awaitRooms("before", "after")
	p.role("alert", "*").awaitGone()
}

func TestRevokedKeyIsToldAndAnotherTakesOver(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	key := s.key(api.RoleViewer)
	p := s.open(key.Key, "#/rooms?q=du")
	p.expectFailed("status of 401")
	p.awaitRooms("duel")

	must.Do(t, s.admin.RevokeKey(s.ctx, key.ID))
	p.role("alert", "*").awaitText("key was revoked", "old data")
	p.awaitRooms("duel")
	p.button("Sign in again").click()
	p.pasteKey(adminKey)
	p.awaitRooms("duel")
	p.awaitRoute("#/rooms?env=dev&q=du")
	p.role("alert", "*").awaitGone()
}
