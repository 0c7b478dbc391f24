package buildcache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// download is a build on its way into the cache.
type download struct {
	env, fleet, id string
	cancel         context.CancelFunc
	// waiting is guarded by the cache's lock, and err is set before done is closed.
	waiting int
	done    chan struct{}
	err     error
}

func (c *Cache) run(ctx context.Context, d *download) {
	d.err = c.fill(ctx, d)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget(d)
	close(d.done)
}

func (c *Cache) fill(ctx context.Context, d *download) error {
	body, err := c.fetch(ctx, d.env, d.fleet, d.id)
	if err != nil {
		return err
	}
	defer body.Close()
	scratch, err := os.MkdirTemp(c.dir, scratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	// It is unpacked a level down, where no other user sees it before it is verified.
	files, sum := filepath.Join(scratch, d.id), sha256.New()
	if err := os.Mkdir(files, 0o700); err != nil {
		return err
	}
	if err := archive.Unpack(io.TeeReader(io.LimitReader(body, limits.Build), sum), files); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != d.id {
		return fmt.Errorf("its bytes have another checksum, %.12s; upload it again", got)
	}
	if err := flush(files); err != nil {
		return err
	}
	dir := filepath.Join(c.dir, d.id)
	if err := os.Rename(files, dir); err != nil {
		// A download that all its callers left may have finished all the same.
		if _, missing := os.Stat(dir); missing != nil {
			return err
		}
	}
	return nil
}
