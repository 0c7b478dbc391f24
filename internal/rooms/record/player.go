package record

import (
	"cmp"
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
