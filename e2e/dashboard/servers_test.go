package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// checkServersView runs axe-core on a wide screen, and looks for overflow there, on a tablet and on a phone.
func (p *page) checkServersView(view string) {
	p.t.Helper()
	p.axe("servers-" + view)
	for _, width := range []int64{390, 820, 1440} {
		p.resize(width, 900)
		if !eval[bool](p, `Boolean(document.querySelector("dialog"))`) {
			// A screenshot then has the whole page.
			p.resize(width, eval[int64](p, "document.documentElement.scrollHeight"))
		}
		p.wantNoSidewaysScroll()
		// A card clips what is too wide for it, and that makes no scroll bar.
		p.awaitJS(`[...document.querySelectorAll(".panel :is(th, td)")]
			.filter((cell) => cell.closest("tbody") && cell.scrollWidth > cell.clientWidth + 1).map((cell) => cell.innerText)`, []string{})
		if width == 390 {
			for _, scheme := range []string{"dark", "light"} {
				p.scheme(scheme)
				p.shot("servers-" + view + "-phone-" + scheme)
			}
		}
	}
}

func (s *studio) fleetNow(name string) api.Fleet {
	s.t.Helper()
	fleet, err := s.admin.Fleet(s.ctx, name)
	must.Do(s.t, err)
	return fleet
}

func TestServersCountAndPlotRoomsAndPlayers(t *testing.T) {
	s := newStudio(t)
	long := strings.Repeat("W", 64)
	s.beat("arena", report("a", 3, 8), report("b", 2, 8))
	s.reserve("arena", "a", "waiting")
	s.beat(long, report("c", 7, 8))
	p := s.open(adminKey, "#/servers")
	p.row("arena").css("td.number").awaitTexts("2", "0", "5", "1", "0", "0", "– none")
	p.fact("Players").awaitTexts("12")
	p.css(".plot > svg").awaitIs(`el.ariaLabel.includes("Players: 12 now, from 12 to 12. Rooms: 3 now")`, true)

	// Readings that come close together count as one, so the first must have had a successor.
	p.css(".plot > svg").awaitIs(`el.ariaLabel.includes("of 1 reading")`, false)
	s.beat("arena", report("d", 8, 8))
	p.refresh()
	p.css(".plot > svg").awaitIs(`el.ariaLabel.includes("Players: 20 now, from 12 to 20. Rooms: 4 now, from 3 to 4.")`, true)
	p.checkServersView("overview")

	p.role("searchbox", "*").fill("ARE")
	p.css(".fleets tbody th").awaitTexts("arena")
	p.link("arena").click()
	p.awaitRoute("#/servers?env=dev&fleet=arena")
	p.fact("Players").awaitTexts("13")
	p.checkServersView("fleet")
	p.button("Show as table").click()
	p.css(".readings tbody tr:first-child td").awaitTexts("13", "3")
	p.css(".readings tbody tr:last-child td").awaitTexts("5", "2")
}

func TestEmptyServersSayWhatToDo(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "#/servers")
	p.role("region", "Game servers").awaitText("usher deploy --env dev")
	p.role("region", "Machines").awaitText("usher agent --url " + s.url + " ")
	p.checkServersView("empty")

	long := strings.Repeat("W", 64)
	p.visit("#/servers?fleet=" + long)
	p.text("No such game server").await()
	s.set(long, api.FleetUpdate{})
	p.refresh()
	for section, want := range map[string]string{
		"Deployments": "usher deploy", "Processes": "Deploy a version", "Suspended rooms": "usher rooms suspend", "Drains": "start a drain",
	} {
		p.link(section).click()
		p.css(".empty").awaitText(want)
	}
	p.link("Deployments").click()
	p.text("Nothing is deployed").await()
	p.checkServersView("empty-deployments")
}

func TestSettingsSendOnlyWhatChanged(t *testing.T) {
	s := newStudio(t)
	_, err := s.admin.UpdateFleet(s.ctx, "arena", api.FleetUpdate{})
	must.Do(t, err)
	s.fleets["arena"] = true
	p := s.open(adminKey, "#/servers?fleet=arena&section=settings")
	// The page's defaults are those of a new fleet.
	p.css(".standing").awaitTexts(strings.Fields(strings.Repeat("Default ", 12))...)

	hold := p.role("textbox", "Hold")
	hold.fill("1.5")
	p.role("combobox", "Unit of Hold").choose("minutes")
	s.set("arena", api.FleetUpdate{AdmitMS: ms(45_000)})
	p.refresh()
	p.role("textbox", "Admission").awaitIs("el.value", "45")
	hold.awaitIs("el.value", "1.5")
	hold.awaitFocus()

	// The page does not hear of this change, and must not undo it.
	p.role("switch", "Live").click()
	s.set("arena", api.FleetUpdate{AdmitMS: ms(50_000)})
	p.button("Save changes").click()
	p.text("Saved 1 setting of arena.").await()
	if got := s.fleetNow("arena"); got.HoldMS != 90_000 || got.AdmitMS != 50_000 {
		t.Errorf("hold is %d ms and admission %d ms, want 90000 and 50000", got.HoldMS, got.AdmitMS)
	}

	p.role("textbox", "Stale after").fill("soon")
	p.press(kb.Enter)
	p.role("alert", "*").awaitText("Stale after needs a time")
	p.expectFailed("status of 400")
	p.role("textbox", "Stale after").fill("2")
	p.press(kb.Enter)
	p.role("alert", "*").awaitText("Beat interval (5 seconds) must be less than Stale after (2 seconds)")
	p.checkServersView("settings")

	p.button("Discard").click()
	p.role("textbox", "Stale after").awaitIs("el.value", "15")
	p.button("Use default: 15 seconds*").click()
	p.press(kb.Enter)
	p.until("the default hold", func() bool { return s.fleetNow("arena").HoldMS == 15_000 })
}

func TestFailingWebhookIsShownWithItsCause(t *testing.T) {
	s := newStudio(t, func(config *server.Config) { config.WebhookAllowPrivate = true })
	backend := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(backend.Close)
	s.set("arena", api.FleetUpdate{Webhook: &api.Webhook{URL: backend.URL, Secret: "whsec_" + strings.Repeat("c2Vj", 8)}})
	s.beat("arena", report("a", 1, 8))
	testenv.Eventually(t, "a failed delivery", func() bool { return s.fleetNow("arena").WebhookFailure != nil })
	p := s.open(adminKey, "#/servers")
	p.row("arena").awaitText("Webhook failing")
	p.link("arena").click()
	p.link("the webhook is failing").click()
	p.role("region", "Webhook").awaitText(backend.URL, "Failing", "404")
	p.checkServersView("webhook")
}

func TestDrainIsStartedAndUndone(t *testing.T) {
	s := newStudio(t)
	instance := "<b>" + strings.Repeat("W", 120)
	s.beatFrom("arena", instance, "eu", report("in-eu", 1, 8))
	s.beatFrom("arena", "other", "us", report("in-us", 1, 8))
	p := s.open(adminKey, "#/servers?fleet=arena&section=drains")
	wantPlacements := func(want string) {
		t.Helper()
		p.until(want, func() bool {
			eu, _ := s.admin.Room(s.ctx, "arena", "in-eu")
			us, _ := s.admin.Room(s.ctx, "arena", "in-us")
			return fmt.Sprintf("%s %s", eu.Placement, us.Placement) == want
		})
	}

	p.tabTo(p.button("Start a drain"))
	p.press(kb.Enter)
	dialog := p.dialog("Drain rooms?")
	dialog.role("combobox", "Region").choose("eu")
	dialog.role("combobox", "Instance").choose(instance)
	dialog.role("textbox", "Close them after").fill("30")
	dialog.awaitText("closed in 30 minutes", "1 room now")
	p.checkServersView("drain-dialog")
	p.press(kb.Enter)
	scope := "Rooms of region eu, instance " + instance
	p.row(scope).awaitText("Closes in 29:")
	wantPlacements("draining open")

	p.button("Start a drain").click()
	dialog.role("combobox", "Region").choose("All regions")
	dialog.awaitText("2 rooms now")
	dialog.button("Drain rooms").click()
	p.row("All rooms").awaitText("matches play on")
	wantPlacements("draining draining")
	p.checkServersView("drains")

	p.button("Undo drain: All rooms").click()
	p.dialog("Undo drain?").awaitText("also undoes 1 other drain")
	p.press(kb.Escape)
	p.row(scope).button("Undo*").click()
	p.dialog("Undo drain?").button("Undo drain").click()
	p.css(".drains tbody th").awaitTexts("All rooms")
	p.button("Undo drain: All rooms").click()
	p.dialog("Undo drain?").button("Undo drain").click()
	p.text("No drain is in force").await()
	wantPlacements("open open")
}
