package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// hostTalker starts a process of the fleet "guess", and returns its id and a function that has it print.
func (s *studio) hostTalker() (id string, say func(string)) {
	s.t.Helper()
	s.startAgent()
	words, err := os.Create(filepath.Join(s.t.TempDir(), "words"))
	must.Do(s.t, err)
	s.t.Cleanup(func() { words.Close() })
	talker := []string{"/bin/sh", "-c", `tail -n +1 -f -s 0.1 --pid=$$ "$0" & exec "$@"`, words.Name()}
	_, err = s.admin.Deploy(s.ctx, "guess", api.DeploymentRequest{Command: append(talker, s.deployGame("guess").Command...), Activate: "now"})
	must.Do(s.t, err)
	return s.hostRoom("guess", "match").Instance, func(text string) {
		_, err := words.WriteString(text)
		must.Do(s.t, err)
	}
}

func TestLogIsFollowedAsPlainTextUntilTheProcessIsStopped(t *testing.T) {
	s := newStudio(t)
	id, say := s.hostTalker()
	p := s.open(adminKey, "#/servers?fleet=guess&section=processes")
	p.row(id).awaitText("Running", "local")
	p.checkServersView("processes")
	p.link(id).click()
	drawer := p.dialog(id)
	drawer.text("Following").await()

	last := p.css(".output > div:last-of-type")
	say("\x1b]0;a title\x07\x1b[1;31m<b>red</b>\x1b[")
	last.awaitTexts("<b>red</b>")
	say("0m and plain\r\n")
	last.awaitTexts("<b>red</b> and plain")
	say(strings.Repeat("W", 300) + "\n10%\r100%\n")
	last.awaitTexts("100%")
	p.checkServersView("log")

	// This cuts every request of the page.
	p.run("window.stop()")
	drawer.awaitText("Interrupted", "The connection broke")
	say("while away\n")
	drawer.button("Resume").click()
	last.awaitTexts("while away")
	drawer.text("and plain").awaitCount(1)

	drawer.button("Stop").click()
	p.dialog("Stop process?").awaitText("1 room", "rooms are destroyed, as")
	p.button("Stop process").click()
	drawer.awaitText("Ended", "the end of its log")
	drawer.fact("Status").awaitText("Stopped", "By an operator", "Exit code")
	p.press(kb.Escape)

	p.role("combobox", "Status").choose("Running")
	p.text("No process has this status").await()
	p.role("combobox", "Status").choose("Stopped")
	p.row(id).await()
}

func TestLogIsBoundedAndSticksToItsEndUnlessScrolledUp(t *testing.T) {
	s := newStudio(t)
	id, say := s.hostTalker()
	p := s.open(adminKey, "#/servers?fleet=guess&section=processes&process="+id)
	p.text("Following").await()
	output, last := p.css(".output"), p.css(".output > div:last-of-type")
	const atEnd = "el.scrollHeight - el.scrollTop - el.clientHeight < 2"

	var flood strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&flood, "line", i)
	}
	say(flood.String())
	last.awaitTexts("line 4999")
	output.awaitIs("el.children.length", 2000)
	output.awaitIs(atEnd, true)

	output.awaitIs("(el.scrollTop = 5000, true)", true)
	say("unseen\n")
	last.awaitTexts("unseen")
	output.awaitIs(atEnd, false)

	p.css(".terminal > button").click()
	say("seen\n")
	last.awaitTexts("seen")
	output.awaitIs(atEnd, true)
}
