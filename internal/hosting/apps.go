package hosting

import (
	"context"
	"errors"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	getAppScript  = store.NewScript("hathora/get_app")
	saveAppScript = store.NewDurableScript("hathora/save_app")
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

func readApp(fleet store.Fleet, reply store.Reply, err error) (*App, error) {
	if err != nil {
		return nil, err
	}
	settings := AppSettings{reply.String(3), reply.String(4), reply.String(5)}
	return &App{fleet, settings, reply.String(2), timeOf(reply.Int(0)), reply.String(1)}, nil
}

// App returns a fleet's app, or not_found when it is none.
func (h *Hosting) App(ctx context.Context, fleet store.Fleet) (*App, error) {
	if fleet.Check() != nil {
		return nil, api.ErrNotFound.Errorf("appId: there is no app %s", limits.Quote(fleet.Name))
	}
	reply, err := h.store.Do(ctx, getAppScript, fleet)
	return readApp(fleet, reply, err)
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
func (h *Hosting) CreateApp(ctx context.Context, fleet store.Fleet, secret string, settings AppSettings) (*App, error) {
	return h.saveApp(ctx, fleet, secret, settings)
}

// UpdateApp changes an app's settings.
func (h *Hosting) UpdateApp(ctx context.Context, fleet store.Fleet, settings AppSettings) (*App, error) {
	return h.saveApp(ctx, fleet, "", settings)
}

func (h *Hosting) saveApp(ctx context.Context, fleet store.Fleet, secret string, s AppSettings) (*App, error) {
	if err := fleet.Check(); err != nil {
		return nil, err
	}
	reply, err := h.store.Do(ctx, saveAppScript, fleet, h.store.Operation(saveAppScript, s), h.store.Caller.Actor, secret, s.Name, s.Auth, s.Service)
	return readApp(fleet, reply, err)
}
