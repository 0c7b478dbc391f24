package store

import (
	"context"
	"time"
)

var reviewRooms = NewScript[Done]("rooms/review_rooms")

// Review brings a change of a fleet's timers, drains or version to its rooms. The change holds
// already, so what this does not finish in time is left to the reaper.
func (s *Store) Review(ctx context.Context, fleet Fleet) {
	ctx, cancel := context.WithTimeout(ctx, 1500*time.Millisecond)
	defer cancel()
	_ = reviewRooms.Do(ctx, s, fleet, nil)
}
