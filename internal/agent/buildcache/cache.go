// Package buildcache keeps builds unpacked on an agent's machine, each in a folder named by its id.
// A folder has that name only while it is whole.
package buildcache

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// scratchPrefix starts the name of a folder that is being filled or removed.
const scratchPrefix = ".scratch-"

// Cache is safe for concurrent use. Its folder is its own.
type Cache struct {
	dir   string
	fetch func(ctx context.Context, env, fleet, id string) (io.ReadCloser, error)

	mu        sync.Mutex
	downloads map[string]*download
}

// New opens a cache, and clears away what a crash left in it.
func New(dir string, fetch func(ctx context.Context, env, fleet, id string) (io.ReadCloser, error)) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// A server reaches a build only through its own working folder.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("the folder for builds cannot be made: %w", err)
	}
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		if strings.HasPrefix(f.Name(), scratchPrefix) {
			_ = os.RemoveAll(filepath.Join(dir, f.Name())) // what is left takes space, but is never used
		}
	}
	return &Cache{dir: dir, fetch: fetch, downloads: map[string]*download{}}, nil
}

// Get returns the folder of a build. Callers share one download, which goes on while any of them waits.
func (c *Cache) Get(ctx context.Context, env, fleet, id string) (dir string, err error) {
	if !archive.IsID(id) {
		return "", fmt.Errorf("%s is not the id of a build", limits.Quote(id))
	}
	dir = filepath.Join(c.dir, id)
	for ctx.Err() == nil {
		d := c.join(ctx, env, fleet, id)
		if d == nil {
			return dir, nil
		}
		select {
		case <-d.done:
			// That another fleet lacks the build says nothing of this one.
			if d.err != nil && d.env == env && d.fleet == fleet {
				return "", fmt.Errorf("build %.12s: %w", id, d.err)
			}
		case <-ctx.Done():
			c.leave(d)
		}
	}
	return "", ctx.Err()
}

// join returns the download to wait for, or nil if the build is there, which it marks as just used.
func (c *Cache) join(ctx context.Context, env, fleet, id string) *download {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir := filepath.Join(c.dir, id)
	if _, err := os.Stat(dir); err == nil {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst it is pruned sooner
		return nil
	}
	d := c.downloads[id]
	if d == nil {
		d = &download{env: env, fleet: fleet, id: id, done: make(chan struct{})}
		ctx, d.cancel = context.WithCancel(context.WithoutCancel(ctx))
		c.downloads[id] = d
		go c.run(ctx, d)
	}
	d.waiting++
	return d
}

func (c *Cache) leave(d *download) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.waiting--; d.waiting == 0 {
		c.forget(d)
	}
}

func (c *Cache) forget(d *download) {
	d.cancel()
	if c.downloads[d.id] == d {
		delete(c.downloads, d.id)
	}
}
