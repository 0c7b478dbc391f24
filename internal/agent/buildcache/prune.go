package buildcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/usher-rooms/usher/internal/hosting/archive"
)

// spare is how many builds stay though nothing uses them, so that going back a version needs no download.
const spare = 3

// Prune removes the builds that are not in use, but for the few of them that were used last.
func (c *Cache) Prune(inUse func(id string) bool) (removed []string, err error) {
	found, err := os.ReadDir(c.dir)
	if err != nil {
		return nil, err
	}
	var idle []fs.FileInfo
	for _, f := range found {
		if info, err := f.Info(); err == nil && archive.IsID(f.Name()) && !inUse(f.Name()) {
			idle = append(idle, info)
		}
	}
	slices.SortFunc(idle, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, build := range idle[min(spare, len(idle)):] {
		scratch, scratchErr := os.MkdirTemp(c.dir, scratchPrefix)
		if scratchErr != nil {
			return removed, errors.Join(err, scratchErr)
		}
		moved, moveErr := c.moveOut(build, scratch)
		if moved {
			removed = append(removed, build.Name())
		}
		err = errors.Join(err, moveErr, os.RemoveAll(scratch))
	}
	return removed, err
}

// moveOut takes a build out of the cache in one step, unless it was used since it was listed.
func (c *Cache) moveOut(build fs.FileInfo, scratch string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir := filepath.Join(c.dir, build.Name())
	now, err := os.Stat(dir)
	if err != nil || !now.ModTime().Equal(build.ModTime()) {
		return false, err
	}
	err = os.Rename(dir, filepath.Join(scratch, build.Name()))
	return err == nil, err
}
