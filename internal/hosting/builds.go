package hosting

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const pruneEvery = 10 * time.Minute

// PruneBuilds removes the builds that no deployment names and the saves that no room has, but for those uploaded lately.
func (h *Hosting) PruneBuilds(ctx context.Context) error {
	fleets, failures := h.builds.Fleets()
	for _, fleet := range fleets {
		deployments, err := h.Deployments(ctx, store.Fleet(fleet))
		saves, savesErr := h.savesInUse(ctx, store.Fleet(fleet))
		if err = cmp.Or(err, savesErr); err == nil {
			err = h.builds.Prune(fleet.Env, fleet.Name, func(id string) bool {
				return saves[id] || slices.ContainsFunc(deployments, func(d api.Deployment) bool { return d.Build == id })
			})
		}
		failures = errors.Join(failures, err)
	}
	return errors.Join(failures, h.pruneNamedDirs(ctx))
}

// KeepPruningBuilds repeats [Hosting.PruneBuilds] until ctx ends.
func (h *Hosting) KeepPruningBuilds(ctx context.Context) {
	for tick := time.Tick(pruneEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if err := h.PruneBuilds(ctx); err != nil && ctx.Err() == nil {
			h.store.Log().Warn().Err(err).Msg("old builds could not be removed")
		}
	}
}

// hasBuild is true of no build at all.
func (h *Hosting) hasBuild(fleet store.Fleet, id string) (bool, error) {
	if id == "" {
		return true, nil
	}
	return h.builds.Has(fleet.Env, fleet.Name, id)
}
