//go:build linux

package hosting

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestSpareThatHangsIsReplaced(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game(), Warm: map[string]int{region: 1}})
	spare := s.awaitSpare("")
	a.awaitReports() // by which time it has beaten
	signalAll(a.servers(spare.ID), syscall.SIGSTOP)
	s.set(api.FleetUpdate{StaleAfterMS: ms(3000)})

	s.awaitStop(spare.ID, api.StopHung)
	s.set(api.FleetUpdate{StaleAfterMS: ms(never)})
	s.awaitSpare(spare.ID)
	_, ann := s.enter(s.create("table").Name, "ann")
	ann.ping()
}

func TestServerThatStopsBeatingIsHungAndCounted(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game()})
	room, _ := s.enter(s.create("table").Name, "ann")
	s.awaitRoom("table", "ann to be reported", func(r api.Room) bool { return len(r.Roster) == 1 && r.Roster[0].Seat == api.SeatConnected })
	signalAll(a.servers(room.Instance), syscall.SIGSTOP)
	s.set(api.FleetUpdate{StaleAfterMS: ms(3000), RemoveAfterMS: ms(4000)})

	s.awaitStop(room.Instance, api.StopHung)
	s.awaitEnd("table", "hung")
	await(s, "the metric", func() (string, error) {
		_, text, err := s.call("GET", "/metrics", "")
		return text, err
	}, regexp.MustCompile(`reason="hung"[^\n]*\} 1\n`).MatchString)
}

// call makes one attempt, where the client would repeat it.
func (s *studio) call(method, path, body string, header ...string) (status int, text string, err error) {
	request := must.Get(http.NewRequestWithContext(s.ctx, method, s.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+adminKey)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, string(answer), err
}

func TestRoomsOfAnAgentThatIsAwayAreOnlyStale(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk")})
	room, ann := s.enter(s.create("table").Name, "ann")
	a.Kill()
	s.set(api.FleetUpdate{StaleAfterMS: ms(1000), RemoveAfterMS: ms(2000)})

	s.awaitRoom("table", "twice the window to pass", func(r api.Room) bool { return r.Status != api.StatusActive || r.BeatAgeMS > 4000 })
	if now := s.room("table"); now.Status != api.StatusActive || now.Heartbeat != api.HeartbeatStale {
		t.Fatalf("the room is %s", show(now))
	}
	s.set(api.FleetUpdate{StaleAfterMS: ms(never), RemoveAfterMS: ms(never)})
	a.restart()
	s.awaitRoom("table", "it to be fresh", func(r api.Room) bool { return r.Heartbeat == api.HeartbeatFresh })
	ann.ping()
	s.wantUntouched(room)
	if slices.ContainsFunc(s.events(), func(e api.Event) bool { return e.Type == api.EventRoomRemoved }) {
		t.Error("the room was removed")
	}
}
