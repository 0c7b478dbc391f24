package hathora

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// shortestSecret is for a secret that a studio brings along.
const shortestSecret = 16

// appRoutes are an admin's, since each reply has the app's secret.
func appRoutes() []route {
	const apps, app = "/apps/v2/apps", "/apps/v2/apps/{appId}"
	return []route{
		{"POST", apps, envAdmins, http.StatusCreated, (*API).createApp},
		{"GET", apps, admins, http.StatusOK, (*API).listApps},
		{"GET", app, admins, http.StatusOK, (*API).getApp},
		{"POST", app, admins, http.StatusOK, func(a *API, r *request) (any, error) { return a.changeApp(r, true) }},
		{"PATCH", app, admins, http.StatusOK, func(a *API, r *request) (any, error) { return a.changeApp(r, false) }},
		{"DELETE", app, admins, http.StatusNoContent, (*API).deleteApp},
	}
}

type application struct {
	AppID         string          `json:"appId"`
	AppName       string          `json:"appName"`
	AppSecret     string          `json:"appSecret"`
	OrgID         string          `json:"orgId"`
	CreatedAt     api.Time        `json:"createdAt"`
	CreatedBy     string          `json:"createdBy"`
	Auth          json.RawMessage `json:"authConfiguration"`
	ServiceConfig json.RawMessage `json:"serviceConfig"`
	DeletedAt     *api.Time       `json:"deletedAt"`
	DeletedBy     *string         `json:"deletedBy"`
	Deployment    any             `json:"deployment,omitempty"`
}

// orgID names the one organisation, which is the environment.
func (a *API) orgID() string { return "org-" + a.config.Env }

func (a *API) shownApp(app *hosting.App) application {
	return application{
		AppID: app.Fleet.Name, AppName: app.Name, AppSecret: app.Secret, OrgID: a.orgID(), CreatedAt: app.CreatedAt, CreatedBy: app.CreatedBy,
		Auth: json.RawMessage(app.Auth), ServiceConfig: json.RawMessage(cmp.Or(app.Service, "null")),
	}
}

func (a *API) createApp(r *request) (any, error) {
	var body struct {
		appConfig
		LoadBalancer json.RawMessage `json:"loadBalancer"`
		// With these two, which Hathora did not take, an app keeps what its shipped clients know.
		ID     string `json:"appId"`
		Secret string `json:"appSecret"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	r.fleet.Name = cmp.Or(body.ID, "app-"+uuid.NewString())
	secret := cmp.Or(body.Secret, "secret-"+store.RandomID(32))
	if len(secret) < shortestSecret || limits.CheckText(secret) != nil {
		return nil, limits.Field("appSecret", fmt.Errorf("must be %d to %d bytes of text", shortestSecret, limits.Text))
	}
	settings, err := body.settings(true)
	if err := cmp.Or(err, limits.Field("appId", limits.CheckName(r.fleet.Name)), a.checkNameIsFree(r, body.Name)); err != nil {
		return nil, err
	}
	app, err := r.hosting().CreateApp(r.context(), r.fleet, secret, settings)
	if err != nil {
		return nil, err
	}
	return a.shownApp(app), nil
}

// checkNameIsFree spans fleets, so two calls at the same moment can both pass. Nothing finds an app by its name.
func (a *API) checkNameIsFree(r *request, name string) error {
	apps, err := r.hosting().Apps(r.context(), a.config.Env)
	for _, app := range apps {
		if app.Name == name && app.Fleet != r.fleet {
			return limits.Field("appName", errors.New("another app has this name"))
		}
	}
	return err
}

func (a *API) listApps(r *request) (any, error) {
	apps, err := r.hosting().Apps(r.context(), a.config.Env)
	list := []application{}
	for i := 0; i < len(apps) && err == nil; i++ {
		if r.key.Reaches(a.config.Env, apps[i].Fleet.Name) {
			shown := a.shownApp(apps[i])
			shown.Deployment, err = a.latestDeploymentWithBuild(r, apps[i].Fleet)
			list = append(list, shown)
		}
	}
	return map[string]any{"applications": list}, err
}

func (a *API) getApp(r *request) (any, error) {
	app, err := r.hosting().App(r.context(), r.fleet)
	if err != nil {
		return nil, err
	}
	return a.shownApp(app), nil
}

func (a *API) changeApp(r *request, whole bool) (any, error) {
	var config appConfig
	if err := r.decode(&config); err != nil {
		return nil, err
	}
	settings, err := config.settings(whole)
	if err := cmp.Or(err, a.checkNameIsFree(r, config.Name)); err != nil {
		return nil, err
	}
	defer a.apps.forget()
	app, err := r.hosting().UpdateApp(r.context(), r.fleet, settings)
	if err != nil {
		return nil, err
	}
	return a.shownApp(app), nil
}

// deleteApp is refused while the app has live rooms. Suspended ones go with it, since Hathora's API cannot list them.
func (a *API) deleteApp(r *request) (any, error) {
	defer a.apps.forget()
	ctx, fleet := r.context(), r.fleet
	counts, err := r.registry().Fleet(ctx, fleet)
	if err != nil {
		return nil, err
	} else if counts.Rooms > 0 {
		return nil, api.ErrFleetInUse.Errorf("the app has %d live rooms; destroy them first", counts.Rooms)
	}
	for room, err := range r.hosting().DormantRooms(ctx, r.fleet, api.StatusSuspended) {
		if err == nil {
			err = r.registry().DeleteRoom(ctx, fleet, room.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, r.registry().DeleteFleet(ctx, fleet)
}
