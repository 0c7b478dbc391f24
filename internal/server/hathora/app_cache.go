package hathora

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// appTrustedFor is how long a change to an app on another front end may go unseen here.
const appTrustedFor = 2 * time.Second

// appCache spares each request a second script call.
type appCache struct {
	hosting *hosting.Hosting
	// apps has those that existed when they were last read. Any other name may be made up.
	apps *lru.Cache[store.Fleet, cachedApp]
	// changes counts the changes that this front end has made to apps.
	changes atomic.Uint64
}

// cachedApp has the time and the count of changes from before the app was read.
type cachedApp struct {
	app     *hosting.App
	read    time.Time
	changes uint64
}

func newAppCache(h *hosting.Hosting) *appCache {
	apps, _ := lru.New[store.Fleet, cachedApp](limits.Fleets) // it fails only for a size below 1
	return &appCache{hosting: h, apps: apps}
}

func (c *appCache) get(fleet store.Fleet) (*hosting.App, error) {
	now, changes := time.Now(), c.changes.Load()
	known, found := c.apps.Get(fleet)
	if found && known.changes == changes && now.Sub(known.read) <= appTrustedFor {
		return known.app, nil
	}
	app, err := c.hosting.As(store.Caller{Stranger: !found}).App(context.Background(), fleet)
	if err == nil {
		c.apps.Add(fleet, cachedApp{app, now, changes})
	} else if errors.Is(err, api.ErrNotFound) {
		c.apps.Remove(fleet)
	}
	return app, err
}

// forget is called after an app has changed.
func (c *appCache) forget() { c.changes.Add(1) }
