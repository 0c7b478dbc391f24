//go:build linux

package hosting

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// H8
func TestSlowAndBrokenDeploymentsStopNoMatchAndNoReservation(t *testing.T) {
	s := newStudio(t)
	a, slow, warm := s.startAgent(), s.newGate(), map[string]int{region: 2}
	matches := map[*player]api.Room{}
	// With one seat in a room, each reservation takes a process.
	play := func(version int) {
		t.Helper()
		seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{fmt.Sprint("p", len(matches))}, Create: true})
		must.Do(t, err)
		room := s.connect(seats.Room.Name)
		if matches[s.join(room, seats.Tickets[0].Ticket)] = room; *room.Version != version {
			t.Fatalf("want version %d: %s", version, show(room))
		}
	}
	s.deploy(api.DeploymentRequest{Command: game(), Capacity: new(1), Warm: warm})
	s.awaitWarm(1, 1)
	play(1)

	s.deploy(api.DeploymentRequest{Command: slow.before(game()), Capacity: new(1), Warm: warm})
	trial := s.awaitStarting(2)
	play(1)
	s.awaitWarm(1, 1)
	slow.open(trial)
	s.awaitWarm(1, 2)
	second := s.awaitStarting(2)
	a.awaitReports()
	s.awaitWarm(1, 2)
	slow.open(second)
	s.awaitWarm(2, 2)
	slow.open("all")
	play(2)

	s.deploy(api.DeploymentRequest{Command: script("echo no licence; exec sleep 600"), StartTimeoutMS: ms(300), Warm: warm})
	s.awaitDeployment("a failed trial", func(d api.Deployment) bool { return d.Failure != nil })
	play(2)
	broken := s.awaitDeployment("the deployment to fail", func(d api.Deployment) bool { return d.Status == api.DeploymentFailed })
	if broken.Failure.Count != 3 || !strings.Contains(broken.Failure.Error, "did not bind") {
		t.Errorf("the deployment is %s", show(broken))
	}
	s.awaitStop(broken.Failure.Process, api.StopStartTimeout)
	play(2)
	s.awaitWarm(2, 2)

	trials := slices.DeleteFunc(s.processes("stopped"), func(p api.Process) bool { return p.Version != 3 })
	if len(trials) != 3 {
		t.Fatalf("the trials are %s", show(trials))
	}
	for i, least := range []time.Duration{2 * time.Second, time.Second} {
		if pause := trials[i].CreatedAt.Sub(trials[i+1].CreatedAt.Time); pause < least {
			t.Errorf("a trial came %v after the last, want %v or more", pause, least)
		}
	}
	for p, room := range matches {
		p.ping()
		s.wantUntouched(room)
	}
}

// awaitWarm waits until the warm processes that run are of these versions, lowest first.
func (s *studio) awaitWarm(versions ...int) {
	s.t.Helper()
	await(s, fmt.Sprint("warm processes of versions ", versions), func() (found []int, _ error) {
		for _, p := range s.processes("running") {
			if p.Warm {
				found = append(found, p.Version)
			}
		}
		slices.Sort(found)
		return found, nil
	}, func(found []int) bool { return slices.Equal(found, versions) })
}

func (s *studio) awaitStarting(version int) (id string) {
	s.t.Helper()
	testenv.Eventually(s.t, "a starting process", func() bool {
		return slices.ContainsFunc(s.processes("starting"), func(p api.Process) bool {
			id = p.ID
			return p.Version == version
		})
	})
	return id
}

// awaitDeployment looks at the newest one.
func (s *studio) awaitDeployment(what string, wanted func(api.Deployment) bool) api.Deployment {
	s.t.Helper()
	return await(s, what, func() ([]api.Deployment, error) { return s.admin.Deployments(s.ctx, fleet) },
		func(all []api.Deployment) bool { return wanted(all[0]) })[0]
}
