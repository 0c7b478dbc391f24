package hathora

import (
	"context"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/store"
)

// appTrustedFor is how long a change to an app on another front end may go unseen here.
const appTrustedFor = 2 * time.Second

// appCache spares each request a second script call. It holds only apps that exist.
type appCache struct {
	hosting *hosting.Hosting

	mu    sync.Mutex
	since time.Time
	apps  map[store.Fleet]*hosting.App
}

func newAppCache(h *hosting.Hosting) *appCache { return &appCache{hosting: h} }

func (c *appCache) get(fleet store.Fleet) (*hosting.App, error) {
	c.mu.Lock()
	if time.Since(c.since) > appTrustedFor {
		c.since, c.apps = time.Now(), map[store.Fleet]*hosting.App{}
	}
	// What is read now goes into this period's map, which nobody reads once it is outdated.
	apps, app := c.apps, c.apps[fleet]
	c.mu.Unlock()
	if app != nil {
		return app, nil
	}
	app, err := c.hosting.App(context.Background(), fleet)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		apps[fleet] = app
	}
	return app, err
}

// forget is called after an app has changed.
func (c *appCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Time{}
}
