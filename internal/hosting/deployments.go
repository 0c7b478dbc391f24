package hosting

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// deploymentsKept is how many of the newest deployments stay when nothing runs them.
const deploymentsKept = 20

var (
	deploy          = store.NewScript[storedDeployment]("hosting/deploy", store.Durable)
	activate        = store.NewScript[storedDeployment]("hosting/activate", store.Durable)
	scale           = store.NewScript[storedDeployment]("hosting/scale", store.Durable)
	listDeployments = store.NewScript[struct{ Deployments []storedDeployment }]("hosting/list_deployments")
)

// policy is what a process runs under (lua/hosting/lib/processes.lua).
type policy struct {
	Rooms     int             `json:"rooms"`
	StartMS   int64           `json:"start_ms"`
	IdleMS    int64           `json:"idle_ms"`
	GraceMS   int64           `json:"grace_ms"`
	OnCrash   api.CrashPolicy `json:"on_crash"`
	Transport api.Transport   `json:"transport"`
	Persists  bool            `json:"persists,omitempty"`
	Counts    bool            `json:"counts,omitempty"`
	Kicks     bool            `json:"kicks,omitempty"`
	Follows   bool            `json:"follows,omitempty"`
}

func policyOf(d *api.Deployment) policy {
	return policy{
		Rooms: d.RoomsPerProcess, StartMS: d.StartTimeoutMS, IdleMS: d.IdleTimeoutMS, GraceMS: d.StopGraceMS, OnCrash: d.OnCrash, Transport: d.Transport,
		Persists: len(d.Persist) > 0, Counts: d.Query != "", Kicks: d.KickInput != "", Follows: d.FollowsRoomsFile || d.Agones,
	}
}

// takes is what a process needs of a machine (lua/hosting/lib/fit.lua).
type takes struct {
	pool.Amounts
	store.Reach
	Runtime  api.Runtime `json:"runtime,omitempty"`
	Protocol int         `json:"protocol,omitempty"`
	NotInPod string      `json:"not_in_pod,omitempty"`
}

// newRecord is what the scripts need of a deployment (lua/hosting/lib/deployments.lua).
type newRecord struct {
	Policy       policy                     `json:"policy"`
	Takes        takes                      `json:"takes"`
	Capacity     int                        `json:"capacity"`
	Teams        []record.Team              `json:"teams,omitempty"`
	Warm         map[string]int             `json:"warm,omitempty"`
	WarmPercent  int                        `json:"warm_percent,omitempty"`
	WarmMax      int                        `json:"warm_max,omitempty"`
	MaxProcesses int                        `json:"max_processes"`
	Fills        map[string]placeholder.Key `json:"fills,omitempty"`
	OwnRoom      string                     `json:"own_room,omitempty"`
}

// Deploy adds a version to a fleet. maker is the reach of the key that asks, which decides on which
// machines the version may run as a plain process.
func (h *Hosting) Deploy(ctx context.Context, fleet store.Fleet, request api.DeploymentRequest, maker store.Reach) (api.Deployment, error) {
	d, err := complete(&request)
	if err := cmp.Or(fleet.Check(), err); err != nil {
		return api.Deployment{}, err
	}
	if has, err := h.hasBuild(fleet, d.Build); err != nil {
		return api.Deployment{}, err
	} else if !has {
		return api.Deployment{}, limits.Field("build", fmt.Errorf(
			"%s is not a build of this fleet; upload it first, and have all front ends share one --data-dir or --blob-store", limits.Quote(d.Build)))
	}
	uses, err := h.usesOf(fleet, &d)
	if err := cmp.Or(err, checkUses(&d, uses)); err != nil {
		return api.Deployment{}, err
	}
	needs := takes{Amounts: pool.AmountsOf(d.CPU, float64(d.MemoryMB), float64(1+len(d.ExtraPorts))), Reach: maker, Runtime: cmp.Or(d.Runtime, onlyRuntime(&d)), NotInPod: agentapi.NotInPod(&d)}
	if needsProtocol(&d, uses) {
		needs.Protocol = agentapi.Protocol
	}
	activate := d.Activate
	// A trial has no room, and so no config.
	if uses.RequiredKey() != "" && activate != api.ActivateManual {
		activate = api.ActivateNow
	}
	asked := d
	d.CreatedBy = h.store.Caller.Actor
	return h.release(ctx, deploy, fleet, store.Request{
		"record": newRecord{policyOf(&d), needs, d.Capacity, record.Teams(d.Teams), d.Warm, d.WarmPercent, d.WarmMax, d.MaxProcesses, uses.Keys, madeForItsRoom(&d, uses)}, "spec": store.JSON(&d),
		"activate": activate, "most": deploymentsKept,
	}.For(&asked))
}

// Activate makes a version current at once.
func (h *Hosting) Activate(ctx context.Context, fleet store.Fleet, version int) (api.Deployment, error) {
	return h.release(ctx, activate, fleet, store.Request{"version": version}.For(version))
}

// Scale changes a version's warm processes and its limit.
func (h *Hosting) Scale(ctx context.Context, fleet store.Fleet, version int, change api.DeploymentScale) (api.Deployment, error) {
	if err := cmp.Or(
		limits.Field("warm", checkWarm(&api.Deployment{Warm: change.Warm, MaxProcesses: mostProcesses})),
		checkShareRange(or(change.WarmPercent, 0), or(change.WarmMax, 0)),
		limits.Field("max_processes", limits.CheckLimit(int64(or(change.MaxProcesses, 1)), 1, mostProcesses)),
	); err != nil {
		return api.Deployment{}, err
	}
	reply, err := scale.Run(ctx, h.store, fleet, store.Request{
		"version": version, "change": &change, "most_warm": mostWarm, "most_regions": limits.Regions,
	})
	return reply.shown(), err
}

// release runs a script that may change the current version, and brings that to the fleet's rooms.
func (h *Hosting) release(ctx context.Context, script store.Script[storedDeployment], fleet store.Fleet, request store.Request) (api.Deployment, error) {
	reply, err := script.Run(ctx, h.store, fleet, request)
	if err != nil {
		return api.Deployment{}, err
	}
	h.store.Review(ctx, fleet)
	return reply.shown(), nil
}

// Deployments returns a fleet's deployments, newest first.
func (h *Hosting) Deployments(ctx context.Context, fleet store.Fleet) ([]api.Deployment, error) {
	reply, err := listDeployments.Run(ctx, h.store, fleet, nil)
	deployments := make([]api.Deployment, len(reply.Deployments))
	for i := range deployments {
		deployments[i] = reply.Deployments[i].shown()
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

// storedDeployment is what lua/hosting/lib/deployments.lua describes.
type storedDeployment struct {
	Status    api.DeploymentStatus
	Processes int
	Record    struct {
		Version            int
		Created, Activated int64
		Digest             string
		Warm               map[string]int
		WarmPercent        int `json:"warm_percent"`
		WarmMax            int `json:"warm_max"`
		MaxProcesses       int `json:"max_processes"`
		Failure            *struct {
			At             int64
			Count          int
			Process, Error string
		}
	}
	Spec api.Deployment
}

func (s *storedDeployment) shown() api.Deployment {
	d := s.Spec
	d.Status, d.Processes, d.Version = s.Status, s.Processes, s.Record.Version
	d.CreatedAt, d.ActivatedAt = timeOf(s.Record.Created), timeIfSet(s.Record.Activated)
	// These four change with no new version.
	d.WarmPercent, d.WarmMax, d.MaxProcesses = s.Record.WarmPercent, s.Record.WarmMax, s.Record.MaxProcesses
	if d.Warm = s.Record.Warm; d.Warm == nil {
		d.Warm = map[string]int{}
	}
	if d.Labels == nil {
		d.Labels = map[string]string{}
	}
	if f := s.Record.Failure; f != nil {
		d.Failure = &api.StartFailure{At: timeOf(f.At), Count: f.Count, Process: f.Process, Error: f.Error}
	}
	return d
}
