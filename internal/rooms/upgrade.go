package rooms

import (
	"context"

	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/registry/api"
)

// errUpgrading is a search's answer when the room that it wants may be one that the upgrade from layout 1 has not reached.
const errUpgrading api.Code = "upgrading"

// upgradePage takes a fleet's upgrade one page further, for all the searches that wait for it.
func (r *Registry) upgradePage(ctx context.Context, fleet Fleet) error {
	_, err, _ := r.upgrades.Do(fleet.String(), func() (any, error) {
		return nil, reaper.UpgradePage(context.WithoutCancel(ctx), r.store, fleet)
	})
	return err
}
