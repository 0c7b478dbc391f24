package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	deployPoll = 250 * time.Millisecond
	// explainEvery is how often a person is told what a trial or a room waits for, if that has changed.
	explainEvery = 5 * time.Second
)

// release makes a version, and follows its trial. current may be nil.
func (d *deploy) release(ctx context.Context, r *remote, current *api.Deployment, wanted api.DeploymentRequest) error {
	wantsTrial := wanted.Activate != api.ActivateNow && wanted.Activate != api.ActivateManual
	untried := "a trial has no room, and a {config.KEY} has no default"
	if current == nil && wantsTrial {
		if hasMachine(ctx, r) {
			wanted.Activate = api.ActivateAfterTrial
		} else {
			untried = "there is no machine"
		}
	}
	made, err := r.Deploy(ctx, d.fleet, wanted)
	if err != nil {
		return err
	}
	if current != nil {
		showChanges(r, current, &made)
	}
	noteEmptyRegions(ctx, r, made.Warm)
	if made.Status == api.DeploymentCurrent && wantsTrial {
		r.notef("It has not been tried, since %s.", untried)
	}
	if made.Status == api.DeploymentPending && !d.noWait {
		made, err = awaitDeployment(ctx, r, d.fleet, made, current == nil)
	}
	if err != nil {
		r.json(made)
		return err
	}
	d.show(r, made)
	return nil
}

// hasMachine says yes for a key that may not look, since a trial then tells.
func hasMachine(ctx context.Context, r *remote) bool {
	machines, err := r.Machines(ctx)
	return err != nil || slices.ContainsFunc(machines, func(m api.Machine) bool { return m.Heartbeat == api.HeartbeatFresh })
}

func showChanges(r *remote, before, after *api.Deployment) {
	changes, but := describeChanges(settingsOf(before), settingsOf(after)), "."
	if len(changes) > 0 {
		but = ", but for:"
	}
	r.notef("Version %d has the settings of version %d%s", after.Version, before.Version, but)
	for _, line := range changes {
		r.notef("  %s", line)
	}
}

// awaitDeployment returns a pending deployment as it was last seen, with an error unless it became current.
// A fleet's first does not wait for a machine, since none of the fleet's processes will make space.
func awaitDeployment(ctx context.Context, r *remote, fleet string, d api.Deployment, isFirst bool) (api.Deployment, error) {
	r.notef("Waiting for a trial of version %d.", d.Version)
	shown, explained, explain := api.StartFailure{}, "", time.Tick(explainEvery)
	for d.Status == api.DeploymentPending {
		select {
		case <-ctx.Done():
		case <-time.After(deployPoll):
		case <-explain:
			if delay := delayOf(ctx, r, fleet, d); delay != "" && delay != explained {
				explained = delay
				r.notef("%s", delay)
			}
		}
		all, err := r.Deployments(ctx, fleet)
		at := slices.IndexFunc(all, func(other api.Deployment) bool { return other.Version == d.Version })
		switch {
		case ctx.Err() != nil:
			return d, fmt.Errorf("stopped waiting, but version %d may still become current; see 'usher deployments %s'", d.Version, fleet)
		case err != nil:
			return d, fmt.Errorf("version %d was made, and may still become current, but cannot be followed: %w", d.Version, err)
		case at < 0:
			return d, fmt.Errorf("version %d of %s no longer exists", d.Version, fleet)
		}
		d = all[at]
		unplaced := d.Failure != nil && d.Failure.Count == 0
		if unplaced && d.Status != api.DeploymentPending {
			break // what waits is a warm process
		}
		if unplaced && isFirst {
			return d, fmt.Errorf("version %d of %s stays pending until a machine can run it: %s", d.Version, fleet, d.Failure.Error)
		}
		if d.Failure != nil && (d.Failure.Process != shown.Process || d.Failure.Count != shown.Count) {
			shown = *d.Failure
			showStartFailure(ctx, r, fleet, shown)
		}
	}
	switch {
	case d.Status == api.DeploymentFailed && shown.Error != "":
		return d, fmt.Errorf("version %d of %s failed to start, and takes no players: %s", d.Version, fleet, shown.Error)
	case d.Status != api.DeploymentCurrent && d.ActivatedAt == nil:
		return d, fmt.Errorf("version %d is %s, and did not become current; see 'usher deployments %s'", d.Version, d.Status, fleet)
	}
	return d, nil
}

// delayOf says what a pending version waits for, if that is known and is no failure.
func delayOf(ctx context.Context, r *remote, fleet string, d api.Deployment) string {
	if d.Processes == 0 && d.Failure == nil {
		return "No machine has taken it yet; see 'usher machines'. It stays pending if you stop waiting."
	}
	return trialDelayOf(ctx, r, fleet, d)
}

func trialDelayOf(ctx context.Context, r *remote, fleet string, d api.Deployment) string {
	for p, err := range r.Processes(ctx, fleet, api.ProcessesQuery{Status: string(api.ProcessStarting)}) {
		if err == nil && p.Version == d.Version && p.Waiting != "" {
			return fmt.Sprintf("The trial of version %d has not begun: %s", d.Version, p.Waiting)
		}
	}
	return ""
}

func showStartFailure(ctx context.Context, r *remote, fleet string, failure api.StartFailure) {
	if failure.Count == 0 {
		r.notef("It waits for a machine, and stays pending if you stop waiting: %s", failure.Error)
		return
	}
	r.notef("Start %d failed: %s", failure.Count, failure.Error)
	showLastOutput(ctx, r, fleet, failure.Process)
}
