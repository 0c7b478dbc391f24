package rooms

import (
	"cmp"
	"context"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

var (
	deleteRoom    = store.NewScript[store.Done]("rooms/delete_room", store.Durable)
	removePlayer  = store.NewScript[store.Done]("seats/remove_player", store.Durable)
	kickPlayer    = store.NewScript[store.Done]("seats/kick_player", store.Durable)
	restorePlayer = store.NewScript[changed]("seats/restore_player", store.Durable)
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

// ForceOutRoom is [Registry.DeleteRoom] that does not wait for the server to confirm.
func (r *Registry) ForceOutRoom(ctx context.Context, fleet Fleet, room string) error {
	if err := fleet.CheckRoom(room); err != nil {
		return err
	}
	return deleteRoom.Do(ctx, r.store, fleet, store.Request{"room": room, "force": true})
}

// RemovePlayer has a player kicked, and refused for as long as the room lives.
func (r *Registry) RemovePlayer(ctx context.Context, fleet Fleet, room, player string) error {
	_, err := onPlayer(ctx, r, removePlayer, fleet, room, player)
	return err
}

// RestorePlayer undoes [Registry.RemovePlayer], and reports whether the player was removed.
func (r *Registry) RestorePlayer(ctx context.Context, fleet Fleet, room, player string) (bool, error) {
	reply, err := onPlayer(ctx, r, restorePlayer, fleet, room, player)
	return reply.Changed, err
}

// KickPlayer has a player disconnected, and bans nobody.
func (r *Registry) KickPlayer(ctx context.Context, fleet Fleet, room, player string) error {
	_, err := onPlayer(ctx, r, kickPlayer, fleet, room, player)
	return err
}

func onPlayer[R any](ctx context.Context, r *Registry, script store.Script[R], fleet Fleet, room, player string) (reply R, err error) {
	if err := cmp.Or(limits.Field("player", limits.CheckID(player)), fleet.CheckRoom(room)); err != nil {
		return reply, err
	}
	return script.Run(ctx, r.store, fleet, store.Request{"room": room, "player": player, "most": limits.Removals})
}
