package reaper

import (
	"context"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
)

var upgradeFleet, raiseFormat = store.NewScript("rooms/upgrade_fleet"), store.NewScript("admin/raise_format")

// What upgrade_fleet.lua says of a fleet, unless that is absent.
const (
	upgradeMore = "more"
	upgradeDone = "done"
)

// Upgrade brings all of a fleet's rooms to the present layout, a page at a time, while they stay in
// use. It reports false for a fleet that is not there, or is still being imported.
func Upgrade(ctx context.Context, s *store.Store, fleet store.Fleet) (done bool, err error) {
	state := upgradeMore
	for state == upgradeMore && err == nil {
		state, err = upgradePage(ctx, s, fleet)
	}
	return state == upgradeDone, err
}

func upgradePage(ctx context.Context, s *store.Store, fleet store.Fleet) (state string, err error) {
	page, err := s.Do(ctx, upgradeFleet, fleet, batch)
	if err != nil || page.String(0) != upgradeMore {
		return page.String(0), err
	}
	_, _ = s.DoGlobal(ctx, raiseFormat) // the fleet guards itself, and must not wait for another master
	renames, names := map[string]string{}, []any{}
	for i := 3; i < len(page); i += 2 {
		if record.NoteOldTerms(page.String(i+1), renames) {
			names = append(names, page.String(i))
		}
	}
	reply, err := s.Do(ctx, upgradeFleet, fleet, append([]any{batch, page.String(1), page.String(2), store.JSON(renames)}, names...)...)
	return reply.String(0), err
}
