package httpapi

import (
	"strconv"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) deploy(r *request, request api.DeploymentRequest) (any, error) {
	r.mayWait() // for the templates to be found in a large build
	return r.hosting().Deploy(r.context(), r.fleet, request, r.key.Reach())
}

func (a *API) activate(r *request) (any, error) {
	version, err := r.version()
	if err != nil {
		return nil, err
	}
	if err := r.decode(&struct{}{}); err != nil {
		return nil, err
	}
	return r.hosting().Activate(r.context(), r.fleet, version)
}

func (a *API) deployments(r *request) (any, error) {
	deployments, err := r.hosting().Deployments(r.context(), r.fleet)
	for i := 0; i < len(deployments) && !r.key.SeesSecrets(); i++ {
		hosting.HideSecrets(&deployments[i])
	}
	return api.DeploymentList{Deployments: deployments}, err
}

func (a *API) scale(r *request, change api.DeploymentScale) (any, error) {
	version, err := r.version()
	if err != nil {
		return nil, err
	}
	return r.hosting().Scale(r.context(), r.fleet, version, change)
}

func (r *request) version() (int, error) {
	version, err := strconv.Atoi(r.id)
	if err != nil {
		return 0, api.ErrNotFound.Errorf("%s is not the version of a deployment", limits.Quote(r.id))
	}
	return version, nil
}
