package server

import (
	"context"
	"iter"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/rooms/roomscan"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// allRooms is what the view reads: the registry's live rooms, with hosting's dormant ones.
type allRooms struct {
	*rooms.Registry
	hosting *hosting.Hosting
	store   *store.Store
}

// Rooms spares the view, which changes no room, a map of attributes for each.
func (s allRooms) Rooms(ctx context.Context, fleet store.Fleet) iter.Seq2[api.Room, error] {
	return roomscan.Rooms(ctx, s.store, fleet)
}

func (s allRooms) DormantRooms(ctx context.Context, fleet store.Fleet, status api.Status) iter.Seq2[api.Room, error] {
	return s.hosting.DormantRooms(ctx, fleet, status)
}

func (s allRooms) Listed(ctx context.Context) ([]store.Fleet, error) { return s.store.Fleets(ctx, "") }
