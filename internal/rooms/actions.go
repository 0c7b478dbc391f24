package rooms

import (
	"cmp"
	"context"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

var (
	deleteRoom   = store.NewScript[store.Done]("rooms/delete_room", store.Durable)
	removePlayer = store.NewScript[store.Done]("seats/remove_player", store.Durable)
)

// DeleteRoom voids a room's holds and tells its server to close it. The room is
// session_closing until the server confirms or goes silent. One that is stale or
// suspended, or is hosted with no server to confirm, goes at once.
func (r *Registry) DeleteRoom(ctx context.Context, fleet Fleet, room string) error {
	if err := fleet.CheckRoom(room); err != nil {
		return err
	}
	return deleteRoom.Do(ctx, r.store, fleet, store.Request{"room": room})
}

// RemovePlayer has a player kicked, and refused for as long as the room lives.
func (r *Registry) RemovePlayer(ctx context.Context, fleet Fleet, room, player string) error {
	if err := cmp.Or(limits.Field("player", limits.CheckID(player)), fleet.CheckRoom(room)); err != nil {
		return err
	}
	return removePlayer.Do(ctx, r.store, fleet, store.Request{"room": room, "player": player, "most": limits.Removals})
}
