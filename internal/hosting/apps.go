package hosting

import (
	"context"
	"errors"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	getApp  = store.NewScript[storedApp]("hathora/get_app")
	saveApp = store.NewScript[storedApp]("hathora/save_app", store.Durable)
)

// App is a fleet that players reach without a key (lua/hathora/lib/apps.lua).
type App struct {
	Fleet store.Fleet
	AppSettings
	// Secret signs its players' tokens.
	Secret    string
	CreatedAt api.Time
	CreatedBy string
}

// AppSettings are kept as the text that they were given as. In a change, one that is "" stays as it is.
type AppSettings struct{ Name, Auth, Service string }

type storedApp struct {
	AppSettings
	Secret, By string
	Created    int64
}

func (h *Hosting) runOnApp(ctx context.Context, script store.Script[storedApp], fleet store.Fleet, request store.Request) (*App, error) {
	app, err := script.Run(ctx, h.store, fleet, request)
	if err != nil {
		return nil, err
	}
	return &App{fleet, app.AppSettings, app.Secret, timeOf(app.Created), app.By}, nil
}

// App returns a fleet's app, or not_found when it is none.
func (h *Hosting) App(ctx context.Context, fleet store.Fleet) (*App, error) {
	if fleet.Check() != nil {
		return nil, api.ErrNotFound.Errorf("appId: there is no app %s", limits.Quote(fleet.Name))
	}
	return h.runOnApp(ctx, getApp, fleet, nil)
}

// Apps returns the apps of an environment.
func (h *Hosting) Apps(ctx context.Context, env string) (apps []*App, err error) {
	fleets, err := h.store.Fleets(ctx, env)
	for _, fleet := range fleets {
		if app, err := h.App(ctx, fleet); err == nil {
			apps = append(apps, app)
		} else if !errors.Is(err, api.ErrNotFound) {
			return nil, err
		}
	}
	return apps, err
}

// CreateApp makes a fleet that does not exist yet, as an app.
func (h *Hosting) CreateApp(ctx context.Context, fleet store.Fleet, secret string, s AppSettings) (*App, error) {
	return h.runOnApp(ctx, saveApp, fleet, store.Request{"secret": secret, "name": s.Name, "auth": s.Auth, "service": s.Service}.For(s))
}

// UpdateApp changes an app's settings.
func (h *Hosting) UpdateApp(ctx context.Context, fleet store.Fleet, s AppSettings) (*App, error) {
	return h.runOnApp(ctx, saveApp, fleet, store.Request{"name": s.Name, "auth": s.Auth, "service": s.Service})
}
