package hosting

import (
	"context"
	"slices"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
)

// SavePrefix starts the field of a fleet's hosting records that names a room's save (lua/hosting/lib/saves.lua).
// A save is an archive of persisted paths, and lies among the fleet's builds.
const SavePrefix = "s "

// checkSaved keeps a save that is not there from taking the place of one that is.
func (h *Hosting) checkSaved(fleet store.Fleet, saved *agentapi.Saved) error {
	if saved == nil {
		return nil
	}
	has, err := h.hasBuild(fleet, saved.File)
	if saved.Error = clip(saved.Error, agentapi.ErrorBytes); !has && err == nil {
		saved.File, saved.Error = "", "usher no longer has what the agent uploaded"
	}
	return err
}

func (h *Hosting) savesInUse(ctx context.Context, fleet store.Fleet) (map[string]bool, error) {
	const pageSize = 500
	ids := map[string]bool{}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		page, next, err := h.store.ScanHash(ctx, fleet, "hosting", SavePrefix, cursor, pageSize)
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(page, 2) {
			ids[pair[1]] = true
		}
		cursor = next
	}
	return ids, nil
}
