package dashboard

import (
	"strings"
	"testing"
)

func TestHarnessSeesEachKindOfFault(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "")
	p.text("No live rooms").await()
	for script, want := range map[string]string{
		`console.error("oh")`:                                  "a console error",
		`setTimeout(() => { throw new Error("oh") })`:          "an exception",
		`document.body.setAttribute("style", "color: red")`:    "Content Security Policy",
		`fetch("/v1/nothing").then((response) => response.ok)`: "a failed request",
	} {
		p.run(script)
		p.until(want, func() bool { return strings.Contains(strings.Join(p.faults(), "\n"), want) })
	}
	p.run(`document.querySelector("main").append(document.createElement("button"))`)
	if found := strings.Join(p.violations(), "\n"); !strings.Contains(found, "button-name") {
		t.Errorf("axe-core missed a button with no name: %s", found)
	}
}

func TestHostedRoomIsPooled(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deployGame("guess")
	room := s.hostRoom("guess", "hosted")
	p := s.open(adminKey, "")
	p.row("hosted").awaitText("Pooled", "guess", "local", "0 / 8", "Open", "Fresh", room.Instance)
	p.button("Details of guess/hosted").click()
	p.dialog("hosted").fact("Game server").awaitText("guess version 1")
	if got := p.button("Copy room id").copied(); got != "guess/hosted" {
		t.Errorf("copied %q", got)
	}
}
