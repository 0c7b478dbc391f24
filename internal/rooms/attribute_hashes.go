package rooms

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/internal/rooms/record"
)

// upgrades knows the fleets whose rooms all have the present layout.
type upgrades struct {
	done    sync.Map
	running singleflight.Group
}

// searchHashes returns what a search asks the index for. Rooms of layout 1 may have a number or boolean
// under another hash, so the first search for one sees the fleet's upgrade through.
func (r *Registry) searchHashes(ctx context.Context, fleet Fleet, attributes []record.Attribute) (hashes string, err error) {
	if slices.ContainsFunc(attributes, record.Attribute.HasSpellings) {
		if _, done := r.upgrades.done.Load(fleet); !done {
			_, err, _ = r.upgrades.running.Do(fleet.Env+"/"+fleet.Name, func() (any, error) {
				done, err := reaper.Upgrade(context.WithoutCancel(ctx), r.store, fleet)
				if done {
					r.upgrades.done.Store(fleet, true)
				}
				return nil, err
			})
		}
	}
	return record.Hashes(attributes), err
}
