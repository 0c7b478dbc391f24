package dashboard

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestAuditLogTellsWhoDidWhatAndLinksToIt(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "#/audit")
	p.text("Nothing is recorded in this environment").await()
	p.wantSoundAtBothWidths("audit-empty")

	key, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: awkwardText, Role: api.RoleAdmin})
	must.Do(t, err)
	s.beat(widestFleet, report(widestRoom, 1, 2))
	other := s.client(key.Key, "dev")
	must.Do(t, other.DrainRoom(s.ctx, widestFleet, widestRoom, api.RoomDrain{ClosesInMS: ms(never)}))
	must.Do(t, other.RemovePlayer(s.ctx, widestFleet, widestRoom, awkwardText))
	must.Do(t, s.admin.DrainFleet(s.ctx, widestFleet, api.FleetDrain{Region: "eu"}))
	must.Do(t, s.admin.DeleteRoom(s.ctx, widestFleet, widestRoom))
	p.refresh()
	room := widestFleet + "/" + widestRoom
	p.row("room.drain").awaitText(awkwardText, "Drained a room", room, "closes in 600000 ms")
	p.row("key.create").awaitText("Made a key", awkwardText, key.ID)
	p.row("key.create").css("a").awaitGone()
	p.row("fleet.drain").link(widestFleet).awaitIs("el.hash", "#/servers?env=dev&fleet="+widestFleet)
	p.row("room.delete").link(room).awaitIs("el.hash", "#/rooms?env=dev&room="+url.QueryEscape(room))
	p.wantSoundAtBothWidths("audit-busy")

	p.css("tbody tr:nth-child(-n+4) code").awaitTexts("room.delete", "fleet.drain", "player.remove", "room.drain")
	p.row("player.remove").link(awkwardText).click()
	p.dialog(awkwardText).css(".places").awaitText("Removed", room)
}

func TestAuditLogIsPagedAndFilteredByGameServer(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 0, 2))
	for i := range 100 {
		must.Do(t, s.admin.RemovePlayer(s.ctx, "arena", "duel", fmt.Sprint("cheat-", i)))
	}
	s.set("lobby", api.FleetUpdate{})
	p := s.open(adminKey, "#/audit?fleet=arena")
	filter := p.role("combobox", "Game server")
	filter.awaitIs("el.value", "arena")
	p.css("tbody tr:first-child").awaitText("cheat-99")
	p.css(".pager").button("Next").click()
	p.css(".pager").awaitText("101–")
	p.css("tbody tr:first-child").awaitText("fleet.update", "arena")

	filter.choose("lobby")
	p.awaitRoute("#/audit?env=dev&fleet=lobby")
	p.css("tbody tr:first-child").awaitText("fleet.update", "lobby")
	p.row("arena").awaitGone()
	p.visit("#/audit?fleet=gone")
	filter.awaitIs("el.value", "gone")
	p.button("Show all game servers").click()
	p.css(".pager").awaitText("1–100")

	must.Do(t, s.admin.DeleteFleet(s.ctx, "lobby"))
	p.reload()
	filter.choose("lobby")
	p.row("arena").awaitGone()
	p.css("tbody tr:first-child").awaitText("fleet.delete", "lobby")
}

func TestAuditLogHasWordsForEveryActionThatIsRecorded(t *testing.T) {
	table, err := os.ReadFile("../../internal/server/dashboard/web/pages/audit/table.js")
	must.Do(t, err)
	scripts, err := filepath.Glob("../../lua/*/*.lua")
	must.Do(t, err)
	scripts = slices.DeleteFunc(scripts, func(file string) bool { return strings.Contains(file, "/lib/") })
	recording, action := regexp.MustCompile(`(?s)\baudit\.add\(.*?\)|local action = [^\n]*`), regexp.MustCompile(`"[a-z]+\.[a-z_]+"`)
	found := 0
	for _, script := range scripts {
		source, err := os.ReadFile(script)
		must.Do(t, err)
		for _, code := range action.FindAllString(strings.Join(recording.FindAllString(string(source), -1), "\n"), -1) {
			if found++; !strings.Contains(string(table), code+": [") {
				t.Errorf("%s records %s, for which the page has no words", script, code)
			}
		}
	}
	if found == 0 {
		t.Error("found no script that records an action")
	}
}
