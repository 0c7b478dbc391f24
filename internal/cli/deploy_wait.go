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
	// untakenAfter is how long a version may lack a trial process before a person is told.
	untakenAfter = 5 * time.Second
)

// awaitDeployment returns a pending deployment as it was last seen, with an error unless it became current.
func awaitDeployment(ctx context.Context, r *remote, fleet string, d api.Deployment) (api.Deployment, error) {
	r.notef("Waiting for a trial process of version %d to bind its port.", d.Version)
	shown, untaken := api.StartFailure{}, time.After(untakenAfter)
	for d.Status == api.DeploymentPending {
		select {
		case <-ctx.Done():
		case <-time.After(deployPoll):
		case <-untaken:
			if d.Processes == 0 && d.Failure == nil {
				r.notef("No machine has taken it yet; see 'usher machines'. It stays pending if you stop waiting.")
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
		if d = all[at]; d.Failure != nil && (d.Failure.Process != shown.Process || d.Failure.Count != shown.Count) {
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

func showStartFailure(ctx context.Context, r *remote, fleet string, failure api.StartFailure) {
	if failure.Count == 0 {
		r.notef("It waits for a machine, and stays pending if you stop waiting: %s", failure.Error)
		return
	}
	r.notef("Start %d failed: %s", failure.Count, failure.Error)
	showLastOutput(ctx, r, fleet, failure.Process)
}
