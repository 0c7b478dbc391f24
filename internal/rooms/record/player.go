package record

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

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

// GivenSeats is the reply of lua/seats/lib/seats.lua. Times are in ms.
type GivenSeats struct {
	Now, Deadline     int64
	ID, Secrets, Team string
	Room              api.Room
}

// ReadSeats reads a party's seats in a fleet.
func ReadSeats(fleet, text string) GivenSeats {
	f := fields(text)
	count, team, _ := strings.Cut(f.next(), item)
	later, _ := strconv.Atoi(cmp.Or(count, "0")) // the script wrote it
	given := GivenSeats{Team: team, ID: f.next(), Secrets: f.next(), Now: Time(f.next()).UnixMilli(), Deadline: Time(f.next()).UnixMilli()}
	given.Room = Room(fleet, string(f), given.Now)
	if room := &given.Room; later > 0 {
		// The script describes a room once, after the last party that it took.
		room.Held, room.Free, room.Placement = room.Held-later, room.Free+later, api.PlacementOpen
	}
	return given
}
