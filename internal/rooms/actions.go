package rooms

import (
	"context"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

var (
	deleteRoomScript   = store.NewDurableScript("rooms/delete_room")
	removePlayerScript = store.NewDurableScript("seats/remove_player")
)

// askRoom runs a script that is built on lua/rooms/lib/on_room.lua.
func (r *Registry) askRoom(ctx context.Context, script *store.Script, fleet Fleet, room string, own ...any) (store.Reply, error) {
	if err := fleet.CheckRoom(room); err != nil {
		return nil, err
	}
	return r.store.Do(ctx, script, fleet, append([]any{r.store.Operation(script, room, own), r.store.Caller.Actor, room}, own...)...)
}

// onRoom is [Registry.askRoom] for a script whose reply says no more than "ok".
func (r *Registry) onRoom(ctx context.Context, script *store.Script, fleet Fleet, room string, own ...any) error {
	_, err := r.askRoom(ctx, script, fleet, room, own...)
	return err
}

// DeleteRoom voids a room's holds and tells its server to close it. The room is
// session_closing until the server confirms or goes silent. One that is stale or
// suspended, or is hosted with no server to confirm, goes at once.
func (r *Registry) DeleteRoom(ctx context.Context, fleet Fleet, room string) error {
	return r.onRoom(ctx, deleteRoomScript, fleet, room)
}

// RemovePlayer has a player kicked, and refused for as long as the room lives.
func (r *Registry) RemovePlayer(ctx context.Context, fleet Fleet, room, player string) error {
	if err := limits.CheckID(player); err != nil {
		return limits.Field("player", err)
	}
	return r.onRoom(ctx, removePlayerScript, fleet, room, player, limits.Removals)
}
