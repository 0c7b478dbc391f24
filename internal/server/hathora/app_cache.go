package hathora

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// appTrustedFor is how long a change to an app on another front end may go unseen here.
const appTrustedFor = 2 * time.Second

// appCache spares each request a second script call. It holds only apps that exist.
type appCache struct {
	hosting *hosting.Hosting

	mu    sync.Mutex
	since time.Time
	apps  map[store.Fleet]*hosting.App
	// found has the apps that existed when they were last read. Any other name may be made up.
	found map[store.Fleet]bool
}

func newAppCache(h *hosting.Hosting) *appCache {
	return &appCache{hosting: h, found: map[store.Fleet]bool{}}
}

func (c *appCache) get(fleet store.Fleet) (*hosting.App, error) {
	c.mu.Lock()
	if time.Since(c.since) > appTrustedFor {
		c.since, c.apps = time.Now(), map[store.Fleet]*hosting.App{}
	}
	// What is read now goes into this period's map, which nobody reads once it is outdated.
	apps, app, found := c.apps, c.apps[fleet], c.found[fleet]
	c.mu.Unlock()
	if app != nil {
		return app, nil
	}
	app, err := c.hosting.As(store.Caller{Stranger: !found}).App(context.Background(), fleet)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		if len(c.found) > limits.Fleets {
			clear(c.found)
		}
		apps[fleet], c.found[fleet] = app, true
	} else if errors.Is(err, api.ErrNotFound) {
		delete(c.found, fleet)
	}
	return app, err
}

// forget is called after an app has changed.
func (c *appCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Time{}
}
