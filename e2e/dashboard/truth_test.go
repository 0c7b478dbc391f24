package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRemovedPlayerWhomTheServerStillListsIsNamed(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 2, 4))
	must.Do(t, s.admin.RemovePlayer(s.ctx, "arena", "duel", "duel-p1"))
	s.beat("arena", report("duel", 2, 4))
	p := s.open(adminKey, "#/players?player=duel-p1")
	p.dialog("duel-p1").awaitText("its server still reports them inside")
	p.text("has no seat").awaitGone()
	p.visit("#/rooms?room=arena%2Fduel")
	p.dialog("duel").css(".notice").awaitText("1 removed player inside", "duel-p1")
	p.visit("#/players?player=duel-p1")
	p.button("Undo removal from arena/duel").click()
	p.dialog("Undo removal?").button("Undo removal").click()
	p.text("No room has removed this player").await()
}

func TestRoomListsWhoHoldsSeatsAndWhomItRemoved(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 0, 4))
	s.reserve("arena", "duel", "a", "b", "c", "d")
	must.Do(t, s.admin.RemovePlayer(s.ctx, "arena", "duel", "cheat"))
	p := s.open(adminKey, "#/rooms?room=arena%2Fduel")
	p.css(".roster tbody :is(th, .badge)").awaitTexts("a", "Held", "b", "Held", "c", "Held", "d", "Held", "cheat", "Removed")
	p.dialog("duel").fact("Players").awaitText("100% full")
	p.text("Nobody is on the roster").awaitGone()
	p.axe("holds")
}

func TestSigningOutReachesEveryTab(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "")
	p.run(`window.other = open("/ui/"), 0`)
	p.awaitJS(`Boolean(other.document.querySelector(".frame"))`, true)
	p.run(`document.querySelector('[aria-label="Sign out"]').click()`)
	p.awaitJS(`[Boolean(other.document.querySelector(".sign-in")), other.sessionStorage.length]`, []any{true, 0})
}

func TestLinkWithAKeyLeavesTheOneThatStays(t *testing.T) {
	s := newStudio(t)
	p := newPage(t, s.url)
	p.expectFailed("/v1/keys/self")
	p.load("/ui/")
	p.role("checkbox", "Stay signed in*").click()
	p.pasteKey(adminKey)
	p.css(".frame").await()
	p.visit("#key=" + s.key(api.RoleViewer).Key)
	p.css(".caller").awaitText("the-viewer")
	p.visit("#key=wrong")
	p.role("alert", "*").awaitText("unknown")
	p.reload()
	p.css(".caller").awaitText("admin")
}

func TestPreviousVersionIsMarkedAndRolledBackTo(t *testing.T) {
	s := newStudio(t)
	for _, activate := range []api.Activation{api.ActivateNow, api.ActivateNow, "manual", api.ActivateNow} {
		must.Get(s.admin.Deploy(s.ctx, "arena", api.DeploymentRequest{Command: []string{"game"}, Activate: activate}))
	}
	p := s.open(s.key(api.RoleDeployer).Key, "#/servers?fleet=arena&section=deployments")
	p.css(".deployments .badge").awaitTexts("Current", "Inactive", "Previous", "Inactive")
	p.button("Roll back to version 2").click()
	p.button("Activate version 2").click()
	p.css(".deployments .badge").awaitTexts("Previous", "Inactive", "Current", "Inactive")
}

func TestFilterThatChangesInAnOutageShowsNoOldRows(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	p := s.open(adminKey, "")
	p.row("duel").await()
	p.expectFailed("ERR_")
	s.stop()
	p.role("searchbox", "*").fill("other")
	p.text("usher is not answering").await()
	p.row("duel").awaitGone()
}

func TestSearchPointsToPlayersAndSuspendedRoomsAndAFilterForgivesCase(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	s.suspendedRoom("asleep")
	s.beatFrom("arena", "pod", "eu-west", report("duel", 1, 2))
	p := s.open(adminKey, "#/rooms?q=duel-p1")
	p.link("Show 1 player with such an id").click()
	p.row("duel-p1").await()
	p.visit("#/rooms?q=ASLEEP")
	p.link("guess/asleep is suspended").click()
	p.dialog("asleep").awaitText("This room is suspended")
	p.visit("#/rooms?region=EU-West+")
	p.row("duel").await()
	p.expectFailed("status of 400")
	p.visit("#/rooms?region=eu+west")
	p.text("No room matches").await()
}

func TestWebhookIsSetTestedAndSaysWhenItHasSentNothing(t *testing.T) {
	s := newStudio(t, func(config *server.Config) { config.WebhookAllowPrivate = true })
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/hook" || r.Header.Get("Webhook-Signature") == "" {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(backend.Close)
	const secret = "the-secret-of-this-webhook"
	s.set("arena", api.FleetUpdate{Webhook: &api.Webhook{URL: backend.URL + "/misspelt", Secret: secret}})
	p := s.open(adminKey, "#/servers?fleet=arena&section=settings")
	p.fact("Delivery").awaitTexts("No event delivered yet")
	p.button("Test webhook").click()
	p.button("Send test").click()
	p.dialog("Test the webhook").awaitText("not delivered", "404")
	p.press(kb.Escape)

	p.button("Set webhook").click()
	p.role("textbox", "URL").fill(backend.URL + "/hook")
	p.role("textbox", "Secret").fill(secret)
	p.axe("set-webhook")
	p.press(kb.Enter)
	p.button("Test webhook").click()
	p.button("Send test").click()
	p.text("The receiver took the test.").await()
	s.beat("arena", report("duel", 1, 2))
	p.fact("Delivery").awaitText("Delivering")
}

func TestToastIsOnTopOfAPanelOnAPhone(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	p := s.open(adminKey, "#/rooms?room=arena%2Fduel")
	p.resize(390, 800)
	p.button("Remove from room: duel-p1").click()
	p.button("Remove player").click()
	p.css(".toasts p").awaitIs(`(el.style.pointerEvents = "auto", el.contains(document.elementFromPoint(el.getBoundingClientRect().x + 20, el.getBoundingClientRect().y + 10)))`, true)
}

func TestNearlyFullIsNotFull(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("big", 996, 1000))
	s.open(adminKey, "#/rooms?room=arena%2Fbig").dialog("big").fact("Players").awaitText("99% full")
}

func TestPortWithNoHostIsNoAddress(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", api.Report{Name: "duel", Capacity: 2, Connect: api.Connect{Port: 7777}})
	s.open(adminKey, "#/rooms?room=arena%2Fduel").fact("Port").awaitTexts("7777")
}

func TestLongIdsShowWhereTheyDiffer(t *testing.T) {
	s := newStudio(t)
	name := strings.Repeat("match-", 16)
	s.beat("arena", report(name+"17", 0, 2))
	s.open(adminKey, "").link(name+"17").awaitIs(`(() => {
		const text = document.createTreeWalker(el, NodeFilter.SHOW_TEXT), last = new Range();
		while (text.nextNode());
		last.setStart(text.currentNode, text.currentNode.length - 2);
		last.setEnd(text.currentNode, text.currentNode.length);
		return last.getBoundingClientRect().right <= el.getBoundingClientRect().right;
	})()`, true)
}

func TestColumnsDoNotOverlapWithBigText(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1000, 1000))
	must.Do(t, s.admin.DeleteRoom(s.ctx, "arena", "duel"))
	p := s.open(adminKey, "")
	for _, route := range []string{"#/rooms", "#/servers", "#/audit", "#/keys"} {
		p.visit(route)
		p.css("tbody tr").await()
		p.settle()
		p.awaitJS(`document.querySelectorAll("table *").forEach((el) => (el.style.fontSize = "24px")),
			[...document.querySelectorAll("th, td")].filter((cell) => cell.scrollWidth > cell.clientWidth + 1).map((cell) => cell.innerText)`, []string{})
	}
}

func TestSuspendedRoomSaysSinceAndUntilWhen(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	s.suspendedRoom("asleep")
	p := s.open(adminKey, "#/servers?fleet=guess&section=suspended")
	p.row("asleep").css("[data-label=Suspended]").awaitIs(`el.innerText.split("\nExpires ").map((text) => Math.round((Date.parse(text.replace(/\s/g, " ")) - Date.now()) / 864e5) + 0)`, []int{0, 7})
}

func TestPageStopsAskingOnceItsKeyIsRevoked(t *testing.T) {
	s := newStudio(t)
	key := s.key(api.RoleViewer)
	p := s.open(key.Key, "")
	p.expectFailed("status of 401")
	must.Do(t, s.admin.RevokeKey(s.ctx, key.ID))
	p.text("This key was revoked").await()
	p.settle()
	before := p.asked("/v1/")
	p.run(`document.dispatchEvent(new Event("visibilitychange"))`)
	p.settle()
	if after := p.asked("/v1/"); after > before {
		t.Errorf("it made %d more requests", after-before)
	}
}

func TestHostedRoomIsCreatedTypedIntoAndSuspended(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	game := s.deployGame("guess", "--no-sdk").Command
	must.Get(s.admin.Deploy(s.ctx, "guess", api.DeploymentRequest{
		Activate: api.ActivateNow, StopGraceMS: ms(1000), Command: append([]string{"/bin/sh", "-c", `"$@" & while read line; do echo "heard $line"; done`, "sh"}, game...),
	}))
	p := s.open(adminKey, "#/servers?fleet=guess")
	p.button("Create a room").click()
	p.role("textbox", "Name").fill("mine")
	p.role("textbox", "Config").fill(`{"seed": 12345678901234567890}`)
	p.role("combobox", "Region").choose("local")
	p.axe("create-room")
	p.button("Create room").click()
	p.button("Console").click()
	must.Get(s.admin.Connection(s.ctx, "guess", "mine", time.Minute))
	if config := must.Get(s.admin.Room(s.ctx, "guess", "mine")).Config; !strings.Contains(string(config), "12345678901234567890") {
		t.Errorf("the config is %s", config)
	}
	p.role("textbox", "Line for the server").fill("say <b>hi")
	p.press(kb.Enter)
	p.role("log", "Output").awaitText("heard say <b>hi")
	p.axe("console")
	p.button("Suspend room").click()
	p.dialog("Suspend room?").awaitText("0 players inside")
	p.dialog("Suspend room?").button("Suspend room").click()
	p.text("This room is suspended").await()
	p.button("Wake room").click()
	p.dialog("Wake room?").button("Wake room").click()
	p.button("Suspend room").await()
}

func TestWarmProcessesAreChangedAndTheMachineShowsTheirLoad(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	p := s.open(adminKey, "#/servers?fleet=guess&section=deployments")
	p.button("Change warm processes").click()
	p.role("spinbutton", "Warm in local").fill("2")
	p.axe("scale")
	p.press(kb.Enter)
	p.until("two warm processes", func() bool { return s.fleetNow("guess").Processes == 2 })
	p.visit("#/servers")
	p.css(".machines [data-label=Memory]").awaitIs(`/^[1-9]\d* MB used\s+0 MB reserved/.test(el.innerText)`, true)
}

func TestClusterShowsItsWaitingPods(t *testing.T) {
	s := newStudio(t)
	const token = "the-token"
	report := must.Get(http.NewRequest(http.MethodPost, fmt.Sprintf("%s/v1/machines/%s/report", s.url, agentapi.MachineID("cluster", token)),
		strings.NewReader(`{"machine": {"region": "eu", "runtime": "kubernetes", "host": "games", "processes": 3, "waiting": 2}}`)))
	report.Header = http.Header{"Authorization": {"Bearer " + adminKey}, agentapi.TokenHeader: {token}}
	reply, err := http.DefaultClient.Do(report)
	must.Do(t, err)
	reply.Body.Close()
	p := s.open(adminKey, "#/servers")
	p.css(".machines tbody tr").awaitText("kubernetes", "2 pods waiting for a node")
	p.checkServersView("cluster")
}
