package reaper

import (
	"context"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
)

var (
	upgradeFleet = store.NewScript[struct {
		State string
		Page  *struct {
			Place, NextPlace string
			Attributes       map[string]string
		}
	}]("rooms/upgrade_fleet")
	raiseFormat = store.NewScript[store.Done]("admin/raise_format")
)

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

// UpgradePage takes one step of [Upgrade].
func UpgradePage(ctx context.Context, s *store.Store, fleet store.Fleet) error {
	_, err := upgradePage(ctx, s, fleet)
	return err
}

func upgradePage(ctx context.Context, s *store.Store, fleet store.Fleet) (state string, err error) {
	read, err := upgradeFleet.Run(ctx, s, fleet, store.Request{"size": batch})
	if read.Page == nil {
		return read.State, err
	}
	_ = raiseFormat.Do(ctx, s, store.Global, nil) // the fleet guards itself, and must not wait for another master
	renames, names := map[string]string{}, []string{}
	for name, attributes := range read.Page.Attributes {
		record.NoteOldHashes(attributes, renames)
		names = append(names, name)
	}
	written, err := upgradeFleet.Run(ctx, s, fleet, store.Request{
		"place": read.Page.Place, "next_place": read.Page.NextPlace, "renames": renames, "names": names,
	})
	return written.State, err
}
