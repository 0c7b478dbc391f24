package studio

import (
	"context"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/registry/api"
)

// incident is something unusual that is true of one room. When it has passed, it befalls another.
type incident struct {
	game  *sim.Game
	begin func(ctx context.Context, s *site, fleet string, room *sim.Room) error
	// passed may be nil: the room's end is the end of any incident.
	passed func(room *sim.Room) bool

	room      *sim.Room
	notBefore time.Time
}

func incidents() []*incident {
	return []*incident{
		{game: ironclad, begin: drainForPatch},
		{game: ironclad, begin: miscount},
		{game: harborTown, begin: removeCheater},
		{game: ironclad, begin: shedLoad, passed: recovered},
	}
}

func drainForPatch(ctx context.Context, s *site, fleet string, room *sim.Room) error {
	return s.operator.DrainRoom(ctx, fleet, room.Name, api.RoomDrain{})
}

func removeCheater(ctx context.Context, s *site, fleet string, room *sim.Room) error {
	return s.operator.RemovePlayer(ctx, fleet, room.Name, sim.Pick(s.rand, room.Players()))
}

func miscount(_ context.Context, _ *site, _ string, room *sim.Room) error {
	room.Miscount(-1)
	return nil
}

func shedLoad(_ context.Context, _ *site, _ string, room *sim.Room) error {
	room.SetCapacity(len(room.Players()) - 2)
	return nil
}

// recovered gives a room its seats back, once enough players have left.
func recovered(room *sim.Room) bool {
	fits := len(room.Players()) <= room.Capacity()
	if fits {
		room.SetCapacity(ironclad.Capacity)
	}
	return fits
}

func (s *site) keepIncidents(ctx context.Context, now time.Time) {
	for _, i := range s.incidents {
		if i.room != nil && i.passed != nil && i.passed(i.room) {
			i.room = nil
		}
		if i.room != nil && i.room.Live() || now.Before(i.notBefore) {
			continue
		}
		i.room, i.notBefore = s.victim(i.game), now.Add(5*time.Second)
		if i.room != nil && !s.ok(i.begin(ctx, s, i.game.Fleet, i.room)) {
			i.room = nil
		}
	}
}

// victim picks a busy room to which nothing else has happened, if there is one.
func (s *site) victim(game *sim.Game) *sim.Room {
	var rooms []*sim.Room
	for _, f := range s.fleets {
		for _, server := range f.servers {
			for _, room := range server.Rooms {
				taken := slices.ContainsFunc(s.incidents, func(i *incident) bool { return i.room == room })
				if f.game == game && !f.isFlaky(server) && !taken && room.Joinable() && len(room.Players()) >= 6 {
					rooms = append(rooms, room)
				}
			}
		}
	}
	if len(rooms) == 0 {
		return nil
	}
	return sim.Pick(s.rand, rooms)
}
