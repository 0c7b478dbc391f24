//go:build linux

package hosting

import (
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestLogsAreTailedAndFollowedThroughAnyFrontEndAndOverAnAgentRestart(t *testing.T) {
	s := newStudio(t)
	a, second := s.startAgent(), s.startFrontEnd()
	s.deploy(api.DeploymentRequest{Command: script(`echo first; echo second >&2; exec "$@"`, game("--no-sdk")...)})
	room := s.open("table")
	read := func(q api.LogsQuery) string {
		t.Helper()
		output, err := s.readLogs(second.admin, room.Instance, q)
		must.Do(t, err)
		return output
	}
	start := s.awaitLog(room.Instance, "TCP and UDP\n")
	if !strings.HasPrefix(start, "first\nsecond\n") || read(api.LogsQuery{}) != start {
		t.Errorf("the log is %q, and through the second front end %q", start, read(api.LogsQuery{}))
	}
	if tail := read(api.LogsQuery{Tail: new(2)}); "first\n"+tail != start {
		t.Errorf("the last two lines are %q", tail)
	}

	follower := s.startCLI("logs", "--url", second.url, "--follow", "--tail", "2", room.ID)
	follower.Await("listening")
	s.join(room, "ann")
	follower.Await(`"ann" joined`)
	a.Kill()
	s.join(room, "bob")
	a.restart()
	follower.Await(`"bob" joined`)

	must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, "table"))
	followed, code := follower.Wait()
	s.awaitStop(room.Instance, api.StopEmpty)
	if all := read(api.LogsQuery{Follow: true}); code != 0 || "first\n"+followed != all || !strings.Contains(all, "ended") {
		t.Errorf("the follower exited with %d after %q, of %q", code, followed, all)
	}
}
