package httpapi

import (
	"slices"

	"github.com/usher-rooms/usher/internal/wire/endpoint"
	"github.com/usher-rooms/usher/registry/api"
)

// reachedFleets returns the fleets that the request's key reaches, in an environment or in all.
func (a *API) reachedFleets(r *request, env string) ([]api.Fleet, error) {
	fleets, err := r.registry().Fleets(r.context(), env)
	return slices.DeleteFunc(fleets, func(f api.Fleet) bool { return !r.key.Reaches(f.Env, f.Name) }), err
}

func (a *API) envs(r *request) (any, error) {
	fleets, err := a.reachedFleets(r, r.key.Env)
	envs := []api.Env{}
	for _, fleet := range fleets {
		if len(envs) == 0 || envs[len(envs)-1].Name != fleet.Env {
			envs = append(envs, api.Env{Name: fleet.Env})
		}
		env := &envs[len(envs)-1]
		env.Fleets, env.Rooms, env.Players, env.Held = env.Fleets+1, env.Rooms+fleet.Rooms, env.Players+fleet.Players, env.Held+fleet.Held
	}
	return api.EnvList{Envs: envs}, err
}

func (a *API) fleets(r *request) (any, error) {
	fleets, err := a.reachedFleets(r, r.fleet.Env)
	for i := range fleets {
		hideWebhookPath(r, &fleets[i])
	}
	return api.FleetList{Fleets: fleets}, err
}

func (a *API) fleet(r *request) (any, error) {
	fleet, err := r.registry().Fleet(r.context(), r.fleet)
	hideWebhookPath(r, &fleet)
	return fleet, err
}

func hideWebhookPath(r *request, fleet *api.Fleet) {
	if fleet.Webhook != nil && r.key.Role != api.RoleAdmin {
		fleet.Webhook = &api.Webhook{URL: endpoint.Origin(fleet.Webhook.URL)}
	}
}

func (a *API) updateFleet(r *request, update api.FleetUpdate) (any, error) {
	if update.Webhook != nil {
		if err := a.webhooks.Check(*update.Webhook); err != nil {
			return nil, err
		}
	}
	fleet, err := r.registry().UpdateFleet(r.context(), r.fleet, update)
	if fleet.Webhook != nil {
		a.webhooks.Wake(r.fleet)
	}
	return fleet, err
}

func (a *API) deleteFleet(r *request) (any, error) {
	return nil, r.registry().DeleteFleet(r.context(), r.fleet)
}

func (a *API) testWebhook(r *request) (any, error) {
	r.mayWait()
	return a.webhooks.Test(r.context(), r.fleet)
}
