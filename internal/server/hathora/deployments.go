package hathora

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// The labels of a deployment made here, beside [agentapi.LabelBuildTag].
const (
	labelBuildID       = "hathora.build_id"
	labelDeploymentTag = "hathora.deployment_tag"
)

func deploymentRoutes() []route {
	const path = "/deployments/v3/apps/{appId}/deployments"
	return []route{
		{"POST", path, admins, http.StatusCreated, (*API).createDeployment},
		{"GET", path, viewers, http.StatusOK, (*API).listDeployments},
		{"GET", path + "/latest", viewers, http.StatusOK, (*API).getLatestDeployment},
		{"GET", path + "/{deploymentId}", viewers, http.StatusOK, (*API).getDeployment},
	}
}

type deploymentV3 struct {
	AppID           string          `json:"appId"`
	DeploymentID    string          `json:"deploymentId"`
	BuildID         string          `json:"buildId"`
	CreatedAt       api.Time        `json:"createdAt"`
	CreatedBy       string          `json:"createdBy"`
	IdleTimeout     bool            `json:"idleTimeoutEnabled"`
	Env             []envEntry      `json:"env"`
	RoomsPerProcess int             `json:"roomsPerProcess"`
	CPU             float64         `json:"requestedCPU"`
	MemoryMB        int             `json:"requestedMemoryMB"`
	Port            containerPort   `json:"defaultContainerPort"`
	ExtraPorts      []containerPort `json:"additionalContainerPorts"`
	BuildTag        string          `json:"buildTag,omitempty"`
	DeploymentTag   string          `json:"deploymentTag,omitempty"`
	// Build is there in the list of apps.
	Build *buildV3 `json:"build,omitempty"`
}

// shownDeployment also takes one that was made natively, which has no labels and may have no build.
func shownDeployment(r *request, fleet store.Fleet, d *api.Deployment) deploymentV3 {
	id := agentapi.HathoraDeploymentID(d.Version)
	shown := deploymentV3{
		AppID: fleet.Name, DeploymentID: id, BuildID: cmp.Or(d.Labels[labelBuildID], d.Build, d.Image, id),
		CreatedAt: d.CreatedAt, CreatedBy: d.CreatedBy, IdleTimeout: d.IdleTimeoutMS > 0, RoomsPerProcess: d.RoomsPerProcess,
		CPU: d.CPU, MemoryMB: d.MemoryMB, BuildTag: d.Labels[agentapi.LabelBuildTag], DeploymentTag: d.Labels[labelDeploymentTag],
		Port: containerPort{"default", d.Port, transportType(d.Transport)}, ExtraPorts: []containerPort{}, Env: []envEntry{},
	}
	for _, port := range d.ExtraPorts {
		shown.ExtraPorts = append(shown.ExtraPorts, containerPort{port.Name, port.Port, transportType(port.Transport)})
	}
	if r.key != nil && r.key.SeesSecrets() {
		for _, name := range slices.Sorted(maps.Keys(d.Env)) {
			shown.Env = append(shown.Env, envEntry{name, d.Env[name]})
		}
	}
	return shown
}

func (a *API) createDeployment(r *request) (any, error) {
	var config deploymentConfig
	if err := r.decode(&config); err != nil {
		return nil, err
	} else if err := config.check(); err != nil {
		return nil, err
	}
	b, err := r.hosting().NamedBuild(r.context(), a.config.Env, config.BuildID)
	if err != nil {
		return nil, err
	} else if b.Status != hosting.BuildSucceeded {
		return nil, limits.Field("buildId", fmt.Errorf("build %s has the status %s; only one whose run has succeeded can be deployed", b.ID, b.Status))
	}
	source, err := a.Hosting.SourceFor(&b, r.fleet.Name)
	if err != nil {
		return nil, err
	}
	// The app of the request may come from the cache, and a pipeline deploys right after it has changed one.
	app, err := r.hosting().App(r.context(), r.fleet)
	if err != nil {
		return nil, err
	}
	wanted := config.native()
	wanted.Build, wanted.Image, wanted.Warm = source.Build, source.Image, warmOf(app)
	wanted.Labels = map[string]string{labelBuildID: b.ID, agentapi.LabelBuildTag: b.Tag, labelDeploymentTag: config.Tag}
	maps.DeleteFunc(wanted.Labels, func(_, value string) bool { return value == "" })
	if a.config.MaxProcesses > 0 {
		wanted.MaxProcesses = &a.config.MaxProcesses
	}
	d, err := r.hosting().Deploy(r.context(), r.fleet, wanted, r.key.Reach())
	return shownDeployment(r, r.fleet, &d), err
}

func (a *API) listDeployments(r *request) (any, error) {
	all, err := r.hosting().Deployments(r.context(), r.fleet)
	fits := func(filter, tag string) bool { return cmp.Or(r.query.Get(filter), tag) == tag }
	list := []deploymentV3{}
	for i := range all {
		if d := shownDeployment(r, r.fleet, &all[i]); fits("buildTag", d.BuildTag) && fits("deploymentTag", d.DeploymentTag) {
			list = append(list, d)
		}
	}
	return map[string]any{"deployments": list}, err
}

func (a *API) getDeployment(r *request) (any, error) {
	all, err := r.hosting().Deployments(r.context(), r.fleet)
	i := slices.IndexFunc(all, func(d api.Deployment) bool { return agentapi.HathoraDeploymentID(d.Version) == r.id })
	if err != nil || i < 0 {
		return nil, cmp.Or[error](err, api.ErrNotFound.Errorf("app %s has no deployment %s", r.fleet.Name, limits.Quote(r.id)))
	}
	return shownDeployment(r, r.fleet, &all[i]), nil
}

// latestDeployment returns the one that new rooms get, as Hathora's latest was; or else the newest; or nil.
func (a *API) latestDeployment(r *request, fleet store.Fleet) (*deploymentV3, error) {
	all, err := r.hosting().Deployments(r.context(), fleet)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	current := slices.IndexFunc(all, func(d api.Deployment) bool { return d.Status == api.DeploymentCurrent })
	return new(shownDeployment(r, fleet, &all[max(0, current)])), nil
}

func (a *API) getLatestDeployment(r *request) (any, error) {
	d, err := a.latestDeployment(r, r.fleet)
	if err == nil && d == nil {
		err = api.ErrNotFound.Errorf("app %s has no deployment yet", r.fleet.Name)
	}
	return d, err
}

// latestDeploymentWithBuild returns nil for none. A build with no record is described from its deployment.
func (a *API) latestDeploymentWithBuild(r *request, fleet store.Fleet) (any, error) {
	d, err := a.latestDeployment(r, fleet)
	if d == nil {
		return nil, err
	}
	b, err := r.hosting().NamedBuild(r.context(), fleet.Env, d.BuildID)
	if errors.Is(err, api.ErrNotFound) {
		b, err = hosting.NamedBuild{ID: d.BuildID, Tag: d.BuildTag, Status: hosting.BuildSucceeded, Created: d.CreatedAt.UnixMilli(), CreatedBy: d.CreatedBy}, nil
	}
	d.Build = new(a.shownBuild(&b))
	return d, err
}
