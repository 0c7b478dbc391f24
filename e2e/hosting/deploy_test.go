//go:build linux

package hosting

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func TestDeploymentThatNeverBindsIsTriedThreeTimesAndStopsNoMatch(t *testing.T) {
	s := newStudio(t)
	s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game()})
	room, ann := s.enter(s.create("table").Name, "ann")

	s.deploy(api.DeploymentRequest{Command: script("exec sleep 600"), StartTimeoutMS: ms(300)})
	broken := await(s, "the deployment to fail", func() ([]api.Deployment, error) { return s.admin.Deployments(s.ctx, fleet) },
		func(all []api.Deployment) bool { return all[0].Status == api.DeploymentFailed })[0]
	if broken.Failure.Count != 3 || !strings.Contains(broken.Failure.Error, "did not bind") {
		t.Errorf("the deployment is %s", show(broken))
	}
	s.awaitStop(broken.Failure.Process, api.StopStartTimeout)

	trials := slices.DeleteFunc(s.processes("stopped"), func(p api.Process) bool { return p.Version != broken.Version })
	if len(trials) != 3 {
		t.Fatalf("the trials are %s", show(trials))
	}
	// The newest comes first. A slow machine only makes these pauses longer.
	for i, least := range []time.Duration{2 * time.Second, time.Second} {
		if pause := trials[i].CreatedAt.Sub(trials[i+1].CreatedAt.Time); pause < least {
			t.Errorf("a trial came %v after the last, want %v or more", pause, least)
		}
	}
	ann.ping()
	s.wantUntouched(room)
	if next := s.open("next"); *next.Version != 1 {
		t.Errorf("a new room is %s", show(next))
	}
}
