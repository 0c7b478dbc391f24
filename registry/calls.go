package registry

import (
	"context"
	"iter"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// Beat takes an instance's report of its rooms. A room that is refused is in the reply's Errors, and the others are taken.
func (r *Registry) Beat(ctx context.Context, fleet Fleet, beat api.Beat) (api.BeatReply, error) {
	return r.as(ctx).Beat(ctx, store.Fleet(fleet), beat)
}

// BeatJSON is [Registry.Beat] for a beat as a game server wrote it.
func (r *Registry) BeatJSON(ctx context.Context, fleet Fleet, body []byte) (api.BeatReply, error) {
	return r.rooms.BeatJSON(ctx, callerOf(ctx), store.Fleet(fleet), body)
}

// Room returns a room as it is now, with its roster.
func (r *Registry) Room(ctx context.Context, fleet Fleet, name string) (api.Room, error) {
	return r.as(ctx).Room(ctx, store.Fleet(fleet), name)
}

// Rooms yields each of a fleet's rooms once, without its roster and in no order. An error is the last thing that it yields.
func (r *Registry) Rooms(ctx context.Context, fleet Fleet) iter.Seq2[api.Room, error] {
	return r.as(ctx).Rooms(ctx, store.Fleet(fleet))
}

// FreeRooms returns fresh, open, public rooms, fewest free seats first.
func (r *Registry) FreeRooms(ctx context.Context, fleet Fleet, query api.FreeRoomsQuery) ([]api.Room, error) {
	return r.as(ctx).FreeRooms(ctx, store.Fleet(fleet), query)
}

// Reserve finds a room and holds a seat in it for every player, or for none.
func (r *Registry) Reserve(ctx context.Context, fleet Fleet, request api.ReservationRequest) (api.Reservation, error) {
	return r.as(ctx).Reserve(ctx, store.Fleet(fleet), request)
}

// Admit redeems a ticket at a room's door, and says whose it is.
func (r *Registry) Admit(ctx context.Context, fleet Fleet, room, ticket string) (api.Admission, error) {
	return r.as(ctx).Admit(ctx, store.Fleet(fleet), room, ticket)
}

// FreeSeat frees a player's held or admitted seat, and bans nobody.
func (r *Registry) FreeSeat(ctx context.Context, fleet Fleet, room, player string) error {
	return r.as(ctx).FreeSeat(ctx, store.Fleet(fleet), room, player)
}

// FreeReservation frees the seats that a reservation still holds.
func (r *Registry) FreeReservation(ctx context.Context, fleet Fleet, id string) error {
	return r.as(ctx).FreeReservation(ctx, store.Fleet(fleet), id)
}

// Player returns where a player is: in a fleet, or in its whole environment when the fleet's Name is "".
func (r *Registry) Player(ctx context.Context, fleet Fleet, player string) (api.Player, error) {
	return r.as(ctx).Player(ctx, store.Fleet(fleet), player)
}

// Players yields a player for each seat and each removal in a fleet, in no order.
func (r *Registry) Players(ctx context.Context, fleet Fleet) iter.Seq2[api.Player, error] {
	return r.as(ctx).Players(ctx, store.Fleet(fleet))
}

// RemovePlayer has a player kicked, and refused for as long as the room lives.
func (r *Registry) RemovePlayer(ctx context.Context, fleet Fleet, room, player string) error {
	return r.as(ctx).RemovePlayer(ctx, store.Fleet(fleet), room, player)
}

// RestorePlayer undoes [Registry.RemovePlayer], and reports whether the player was removed.
func (r *Registry) RestorePlayer(ctx context.Context, fleet Fleet, room, player string) (bool, error) {
	return r.as(ctx).RestorePlayer(ctx, store.Fleet(fleet), room, player)
}

// KickPlayer has a player disconnected, and bans nobody.
func (r *Registry) KickPlayer(ctx context.Context, fleet Fleet, room, player string) error {
	return r.as(ctx).KickPlayer(ctx, store.Fleet(fleet), room, player)
}

// Commands returns those of an instance's rooms that have one newer than the cursor after, and waits up to a minute for one.
func (r *Registry) Commands(ctx context.Context, fleet Fleet, instance, after string, wait time.Duration) (api.CommandList, error) {
	return r.as(ctx).Commands(ctx, ctx, store.Fleet(fleet), instance, after, int(wait.Milliseconds()))
}

// DeleteRoom voids a room's holds and tells its server to close it.
func (r *Registry) DeleteRoom(ctx context.Context, fleet Fleet, room string) error {
	return r.as(ctx).DeleteRoom(ctx, store.Fleet(fleet), room)
}

// DrainRoom stops new players from being placed in a room.
func (r *Registry) DrainRoom(ctx context.Context, fleet Fleet, room string, drain api.RoomDrain) error {
	return r.as(ctx).DrainRoom(ctx, store.Fleet(fleet), room, drain)
}

// UndrainRoom undoes [Registry.DrainRoom].
func (r *Registry) UndrainRoom(ctx context.Context, fleet Fleet, room string) error {
	_, err := r.as(ctx).UndrainRoom(ctx, store.Fleet(fleet), room)
	return err
}

// DrainFleet drains the rooms that match, also later ones, until it is undone or its deadline passes.
func (r *Registry) DrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) error {
	_, err := r.as(ctx).DrainFleet(ctx, store.Fleet(fleet), drain)
	return err
}

// UndrainFleet undoes the fleet's drain with the same filters, or all of them when none is set.
func (r *Registry) UndrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) error {
	_, err := r.as(ctx).UndrainFleet(ctx, store.Fleet(fleet), drain)
	return err
}

// Fleet returns a fleet's counts and settings, or not_found before its first write.
func (r *Registry) Fleet(ctx context.Context, fleet Fleet) (api.Fleet, error) {
	return r.as(ctx).Fleet(ctx, store.Fleet(fleet))
}

// UpdateFleet changes the settings that update names, and returns the fleet.
func (r *Registry) UpdateFleet(ctx context.Context, fleet Fleet, update api.FleetUpdate) (api.Fleet, error) {
	return r.as(ctx).UpdateFleet(ctx, store.Fleet(fleet), update)
}

// DeleteFleet deletes a fleet that has no rooms, with all that belongs to it.
func (r *Registry) DeleteFleet(ctx context.Context, fleet Fleet) error {
	return r.as(ctx).DeleteFleet(ctx, store.Fleet(fleet))
}

// Events returns a fleet's events after an id, or from the oldest when after is "". A limit of 0 means 100.
func (r *Registry) Events(ctx context.Context, fleet Fleet, after string, limit int) (api.EventPage, error) {
	return r.as(ctx).Events(ctx, store.Fleet(fleet), after, limit)
}

// Fleets returns the fleets of an environment, or of all when env is "", in order of environment and name.
func (r *Registry) Fleets(ctx context.Context, env string) ([]api.Fleet, error) {
	return r.as(ctx).Fleets(ctx, env)
}

// Audit returns a page of an environment's audit log, newest first.
func (r *Registry) Audit(ctx context.Context, env string, query api.AuditQuery) (api.AuditPage, error) {
	return r.as(ctx).Audit(ctx, env, query)
}
