package record

import (
	"cmp"
	"iter"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

// MergePlayer joins what several rooms or fleets know of a player, in order of room.
func MergePlayer(id string, parts []api.Player) api.Player {
	player := api.Player{Player: id, Seats: []api.PlayerSeat{}, RemovedFrom: []string{}}
	for _, part := range parts {
		player.Seats, player.RemovedFrom = append(player.Seats, part.Seats...), append(player.RemovedFrom, part.RemovedFrom...)
	}
	slices.SortFunc(player.Seats, func(a, b api.PlayerSeat) int { return cmp.Compare(a.Room, b.Room) })
	slices.Sort(player.RemovedFrom)
	return player
}

// Removed stands in place of a seat for a player who was removed from a room.
const Removed api.Seat = "removed"

// Seats yields each player and their seat from what roster.describe in lua/rooms/lib/roster.lua wrote.
func Seats(text string) iter.Seq2[string, api.Seat] {
	return func(yield func(string, api.Seat) bool) {
		for f := fields(text); f != ""; {
			if !yield(f.next(), api.Seat(f.next())) {
				return
			}
		}
	}
}
