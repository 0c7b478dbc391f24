package hosting

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// deploymentsKept is how many of the newest deployments stay when nothing runs them.
const deploymentsKept = 20

var (
	deployScript          = store.NewDurableScript("hosting/deploy")
	activateScript        = store.NewDurableScript("hosting/activate")
	listDeploymentsScript = store.NewScript("hosting/list_deployments")
)

// policy is what a process runs under (lua/hosting/lib/processes.lua).
type policy struct {
	Rooms     int             `json:"rooms"`
	StartMS   int64           `json:"start_ms"`
	IdleMS    int64           `json:"idle_ms"`
	GraceMS   int64           `json:"grace_ms"`
	OnCrash   api.CrashPolicy `json:"on_crash"`
	Transport api.Transport   `json:"transport"`
}

func policyOf(d *api.Deployment) policy {
	return policy{d.RoomsPerProcess, d.StartTimeoutMS, d.IdleTimeoutMS, d.StopGraceMS, d.OnCrash, d.Transport}
}

// takes is what a process needs of a machine (lua/hosting/lib/fit.lua).
type takes struct {
	pool.Amounts
	store.Reach
	Runtime api.Runtime `json:"runtime,omitempty"`
}

// newRecord is what the scripts need of a deployment (lua/hosting/lib/deployments.lua).
type newRecord struct {
	Policy       policy         `json:"policy"`
	Takes        takes          `json:"takes"`
	Capacity     int            `json:"capacity"`
	Warm         map[string]int `json:"warm,omitempty"`
	MaxProcesses int            `json:"max_processes"`
}

// Deploy adds a version to a fleet. maker is the reach of the key that asks, which decides on which
// machines the version may run as a plain process.
func (h *Hosting) Deploy(ctx context.Context, fleet store.Fleet, request api.DeploymentRequest, maker store.Reach) (api.Deployment, error) {
	d, err := complete(&request)
	if err := cmp.Or(fleet.Check(), err); err != nil {
		return api.Deployment{}, err
	}
	if d.Build != "" && !h.builds.Has(fleet.Env, fleet.Name, d.Build) {
		return api.Deployment{}, limits.Field("build", fmt.Errorf(
			"%s is not a build of this fleet; upload it first, and have all front ends share one --data-dir", limits.Quote(d.Build)))
	}
	needs := takes{pool.AmountsOf(d.CPU, float64(d.MemoryMB), float64(1+len(d.ExtraPorts))), maker, cmp.Or(d.Runtime, onlyRuntime(&d))}
	operation := h.store.Operation(deployScript, &d)
	d.CreatedBy = h.store.Caller.Actor
	reply, err := h.store.Do(ctx, deployScript, fleet, operation, d.CreatedBy, string(d.Activate),
		deploymentsKept, store.JSON(newRecord{policyOf(&d), needs, d.Capacity, d.Warm, d.MaxProcesses}), store.JSON(&d))
	if err != nil {
		return api.Deployment{}, err
	}
	return h.afterRelease(ctx, fleet, reply)
}

// Activate makes a version current at once.
func (h *Hosting) Activate(ctx context.Context, fleet store.Fleet, version int) (api.Deployment, error) {
	if err := fleet.Check(); err != nil {
		return api.Deployment{}, err
	}
	reply, err := h.store.Do(ctx, activateScript, fleet, h.store.Operation(activateScript, version), h.store.Caller.Actor, version)
	if err != nil {
		return api.Deployment{}, err
	}
	return h.afterRelease(ctx, fleet, reply)
}

func (h *Hosting) afterRelease(ctx context.Context, fleet store.Fleet, reply store.Reply) (api.Deployment, error) {
	h.store.Review(ctx, fleet)
	return readDeployment(reply)
}

// Deployments returns a fleet's deployments, newest first.
func (h *Hosting) Deployments(ctx context.Context, fleet store.Fleet) ([]api.Deployment, error) {
	if err := fleet.Check(); err != nil {
		return nil, err
	}
	reply, err := h.store.Do(ctx, listDeploymentsScript, fleet)
	deployments := make([]api.Deployment, len(reply))
	for i := 0; i < len(reply) && err == nil; i++ {
		deployments[i], err = readDeployment(reply.List(i))
	}
	slices.Reverse(deployments)
	return deployments, err
}

func timeOf(ms int64) api.Time { return api.Time{Time: time.UnixMilli(ms).UTC()} }

// timeIfSet returns nil for 0.
func timeIfSet(ms int64) *api.Time {
	if ms == 0 {
		return nil
	}
	return new(timeOf(ms))
}

// readDeployment reads what deployments.describe in lua/hosting/lib/deployments.lua wrote.
func readDeployment(reply store.Reply) (d api.Deployment, err error) {
	var state struct {
		Version   int   `json:"version"`
		Created   int64 `json:"created"`
		Activated int64 `json:"activated"`
		Failure   *struct {
			At      int64  `json:"at"`
			Count   int    `json:"count"`
			Process string `json:"process"`
			Error   string `json:"error"`
		} `json:"failure"`
	}
	d.Labels = map[string]string{}
	err = cmp.Or(reply.Decode(2, &state), reply.Decode(3, &d))
	d.Status, d.Processes = api.DeploymentStatus(reply.String(0)), int(reply.Int(1))
	d.Version, d.CreatedAt, d.ActivatedAt = state.Version, timeOf(state.Created), timeIfSet(state.Activated)
	if f := state.Failure; f != nil {
		d.Failure = &api.StartFailure{At: timeOf(f.At), Count: f.Count, Process: f.Process, Error: f.Error}
	}
	return d, err
}
