//go:build linux

package hosting

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestServerThatSendsASessionOfItsOwnIsToldWhatToSend(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk")})
	room := s.open("table")
	reply, err := s.client(s.url, a.variables(room.Instance)["USHER_KEY"]).Beat(s.ctx, fleet, api.Beat{
		Instance: room.Instance, Rooms: []api.Report{{Name: "table", Session: "mine", Capacity: 4, Players: []string{"ann"}}},
	})
	if err != nil || len(reply.Errors) != 1 || !strings.Contains(reply.Errors[0].Message, room.Session) {
		t.Errorf("the answer is %s (%v)", show(reply), err)
	}
	s.wantUntouched(room)
}

func TestRoomThatIsMadeForAJoinCodeIsPrivate(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk")})
	for _, c := range []struct {
		asked api.ReservationRequest
		is    bool
	}{{api.ReservationRequest{Room: "X7K2"}, true}, {api.ReservationRequest{Room: "lobby", Private: new(false)}, false}} {
		c.asked.Players, c.asked.Create = []string{"ann"}, true
		seats, err := s.admin.Reserve(s.ctx, fleet, c.asked)
		must.Do(t, err)
		s.connect(seats.Room.Name)
		if _, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{"stranger"}}); seats.Room.Private != c.is || (err != nil) != c.is {
			t.Errorf("the room is %s, and a stranger got %v", show(seats.Room), err)
		}
	}
}

// The machine is only a report.
func TestBurstOfNewRoomsIsPlacedWhole(t *testing.T) {
	const rooms, token = 300, "the-token"
	s := newStudio(t)
	s.deploy(api.DeploymentRequest{Command: game(), MaxProcesses: new(rooms)})
	report := func() {
		s.call("POST", "/v1/machines/"+agentapi.MachineID("box", token)+"/report",
			`{"machine":{"region":"local","runtime":"process","host":"127.0.0.1","ports":{"free":1000}}}`, agentapi.TokenHeader, token)
	}
	report()
	var asking sync.WaitGroup
	for range rooms {
		asking.Go(func() {
			if status, text, err := s.call("POST", "/v1/envs/dev/fleets/"+fleet+"/rooms", `{"region":"local"}`); status != http.StatusCreated {
				t.Errorf("%d %s %v", status, text, err)
			}
		})
	}
	done := make(chan struct{})
	go func() {
		asking.Wait()
		close(done)
	}()
	for {
		select {
		case <-done:
			return
		case <-time.After(agentapi.ReportEvery):
			report()
		}
	}
}
