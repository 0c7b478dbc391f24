package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// retention says how much is kept of the processes that have stopped.
type retention struct {
	age   time.Duration
	count int
	bytes int64
}

var keepStopped = retention{age: 24 * time.Hour, count: 1000, bytes: 1 << 30}

// imageRemover is a runtime that keeps images.
type imageRemover interface {
	RemoveBuild(ctx context.Context, build string) error
	PruneImages(ctx context.Context, unusedFor time.Duration, spare int) error
}

func (a *Agent) cleanupLoop() {
	const tick, sweepEvery, pruneEvery = 5 * time.Second, 12, 120
	for n := 0; ; n++ {
		if n%sweepEvery == 0 {
			a.sweep(keepStopped)
			a.sweepUnsaved()
		}
		if n%pruneEvery == 0 {
			a.pruneBuilds()
		}
		// Usher sends no start to a machine with no free port, so no grant would find these.
		a.locked(a.ports.reclaim)
		if !wait.For(a.ctx, tick) {
			return
		}
	}
}

// sweep forgets the stopped processes that are too old or too many, the oldest first.
func (a *Agent) sweep(keep retention) {
	stopped := a.find(func(p *process) bool { return !p.ReportedAt.IsZero() && !p.Holding })
	slices.SortFunc(stopped, func(p, q *process) int { return q.ReportedAt.Compare(p.ReportedAt) })
	var bytes int64
	for i, p := range stopped {
		bytes += p.size()
		if i < keep.count && bytes <= keep.bytes && time.Since(p.ReportedAt) < keep.age {
			continue
		}
		// The record goes last, so that nothing is left without one.
		err := errors.Join(os.RemoveAll(p.dir), os.RemoveAll(a.folder.path(roomsDir, p.ID)))
		if err == nil {
			err = os.RemoveAll(a.folder.recordPath(p.ID))
		}
		if err != nil {
			p.log.Warn().Err(err).Msg("the files of a stopped process cannot be removed")
		}
		a.locked(func() { delete(a.processes, p.ID) })
	}
}

// SizeOf returns the bytes of the files in a folder.
func SizeOf(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil // what cannot be read is not counted
	})
	return bytes
}

func (a *Agent) pruneBuilds() {
	removed, err := a.builds.Prune(func(id string) bool {
		return len(a.find(func(p *process) bool { return p.Holding && p.Deployment.Build == id })) > 0
	})
	removed = append(removed, a.dropSharedBuilds()...)
	if remover, ok := a.runtime.(imageRemover); ok {
		const unusedFor, spare = time.Hour, 3
		ctx, cancel := context.WithTimeout(a.ctx, time.Minute)
		defer cancel()
		err = errors.Join(err, remover.PruneImages(ctx, unusedFor, spare))
		for _, build := range removed {
			ctx, cancel := context.WithTimeout(a.ctx, time.Minute)
			err = errors.Join(err, remover.RemoveBuild(ctx, build))
			cancel()
		}
	}
	if err != nil && a.ctx.Err() == nil {
		a.log.Warn().Err(err).Msg("an old build or image cannot be removed")
	}
}

// dropSharedBuilds removes the builds of version 1, which matches may have changed, once no process works in one.
func (a *Agent) dropSharedBuilds() (removed []string) {
	dir := a.folder.path(sharedBuildsDir)
	if len(a.find(func(p *process) bool { return p.Spec != nil && filepath.Dir(p.Spec.BuildDir) == dir })) > 0 {
		return nil
	}
	entries, _ := os.ReadDir(dir) // most often there is none
	for _, entry := range entries {
		if _, err := os.Stat(a.folder.path(buildsDir, entry.Name())); err != nil {
			removed = append(removed, entry.Name())
		}
	}
	_ = os.RemoveAll(dir) // the next pass tries again
	return removed
}
