package dashboard

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestVersionIsActivatedAndKeepsItsValuesHidden(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	first := s.deployGame("guess")
	const secret = "a-password-of-the-studio"
	for _, request := range []api.DeploymentRequest{
		{Command: first.Command, Activate: "manual", Env: map[string]string{"DB_PASSWORD": secret}},
		{Command: []string{"/no/such/" + strings.Repeat("W", 200)}},
	} {
		_, err := s.admin.Deploy(s.ctx, "guess", request)
		must.Do(t, err)
	}
	p := s.open(adminKey, "#/servers?fleet=guess&section=deployments")
	p.row("Version 1").awaitText("Current", "examplegame --bind 127.0.0.1")
	p.row("Version 3").awaitText("failed start")
	p.checkServersView("deployments")

	p.button("Activate version 2").click()
	p.dialog("Activate version 2?").button("Activate version 2").click()
	p.row("Version 2").awaitText("Current")
	if version := s.fleetNow("guess").Version; version == nil || *version != 2 {
		t.Errorf("the current version is %s, want 2", quote(version))
	}

	p.link("Version 2").click()
	p.dialog("Version 2").fact("DB_PASSWORD").awaitText("Hidden")
	p.awaitJS("document.body.outerHTML.includes("+quote(secret)+")", false)
	p.checkServersView("deployment")
	p.button("Show the value of DB_PASSWORD").click()
	p.fact("DB_PASSWORD").awaitText(secret)
	p.press(kb.Escape)

	p.row("Version 3").link("Read its log").click()
	p.dialog("*").awaitText("Failed to start", "/no/such/")
}

func TestMachineIsDrainedAndUndone(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	s.hostRoom("guess", "match")
	p := s.open(adminKey, "#/servers")
	row := p.css(".machines tbody tr")
	row.awaitText("local", "process", "Fresh", "1 used", "18 free")

	row.button("Drain*").click()
	p.dialog("Drain machine?").awaitText("It has 1 process", "No other machine takes rooms in local")
	p.button("Drain machine").click()
	row.awaitText("Draining")
	row.button("Undo drain*").awaitFocus()
	p.checkServersView("machines")

	p.press(kb.Enter)
	p.dialog("Undo drain?").button("Undo drain").click()
	row.button("Drain*").await()
	row.text("Draining").awaitGone()
}

// suspendedRoom needs startAgent and deployGame.
func (s *studio) suspendedRoom(name string) {
	s.t.Helper()
	s.hostRoom("guess", name)
	must.Do(s.t, s.admin.SuspendRoom(s.ctx, "guess", name))
}

func TestSuspendedRoomIsWokenOrDeleted(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	long := strings.Repeat("W", 100)
	s.suspendedRoom("asleep")
	s.suspendedRoom(long)
	p := s.open(adminKey, "#/servers?fleet=guess&section=suspended")
	p.css(".suspended tbody tr").awaitCount(2)
	p.checkServersView("suspended")

	p.link("asleep").click()
	p.dialog("asleep").awaitText("This room is suspended")
	p.press(kb.Escape)
	p.button("Wake room guess/asleep").click()
	p.dialog("Wake room?").button("Wake room").click()
	p.until("the room to be active", func() bool {
		room, err := s.admin.Room(s.ctx, "guess", "asleep")
		return err == nil && room.Status == api.StatusActive
	})

	p.button("Delete room guess/" + long).click()
	p.dialog("Delete room?").button("Delete room").click()
	p.text("No suspended rooms").await()
}

func TestServersShowARoleOnlyItsActions(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	s.suspendedRoom("asleep")
	s.hostRoom("guess", "match")
	_, err := s.admin.Deploy(s.ctx, "guess", api.DeploymentRequest{Command: []string{"/bin/true"}, Activate: "manual"})
	must.Do(t, err)
	must.Do(t, s.admin.DrainFleet(s.ctx, "guess", api.FleetDrain{Region: "elsewhere"}))

	p := s.open(s.key(api.RoleViewer).Key, "#/servers")
	p.css(".machines tbody tr").await()
	p.css(".machines button").awaitGone()
	for _, view := range []struct{ section, shows string }{
		{"deployments", "Version 2"}, {"processes", "Running"}, {"suspended", "asleep"}, {"drains", "elsewhere"}, {"settings", "10 minutes"},
	} {
		p.visit("#/servers?fleet=guess&section=" + view.section)
		p.css("main").awaitText(view.shows)
		p.css(`main :is(input, button:not([aria-label^="Log of"]))`).awaitGone()
	}
	p.checkServersView("settings-viewer")

	p = s.open(s.key(api.RoleMatchmaker).Key, "#/servers?fleet=guess&section=suspended")
	p.button("Wake room guess/asleep").await()
	p.link("Drains*").click()
	p.text("elsewhere").await()
	p.css(".panel button").awaitGone()
}
