package rooms

import (
	"context"
	"iter"
	"sync"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// roomsOfPlayer bounds a look-up of an id that many servers share.
	roomsOfPlayer  = 200
	rostersPerPage = 100
)

var (
	getPlayer   = store.NewScript[struct{ Seats map[string]api.Seat }]("seats/get_player")
	scanPlayers = store.NewScript[struct {
		store.Page
		Rosters map[string]string
	}]("seats/scan_players")
)

// Player returns where a player is now: in a fleet, or in every fleet of the
// environment when the fleet's Name is "".
func (r *Registry) Player(ctx context.Context, fleet Fleet, player string) (api.Player, error) {
	if err := limits.CheckID(player); err != nil {
		return api.Player{}, limits.Field("player", err)
	}
	var mu sync.Mutex
	var places []api.Player
	err := r.eachFleet(ctx, fleet, func(ctx context.Context, fleet Fleet) error {
		reply, err := getPlayer.Run(ctx, r.store, fleet, store.Request{"player": player, "most": roomsOfPlayer})
		mu.Lock()
		defer mu.Unlock()
		for room, seat := range reply.Seats {
			places = append(places, place(player, fleet.Name+"/"+room, seat))
		}
		return err
	})
	return record.MergePlayer(player, places), err
}

func place(player, room string, seat api.Seat) api.Player {
	if seat == record.Removed {
		return api.Player{Player: player, RemovedFrom: []string{room}}
	}
	return api.Player{Player: player, Seats: []api.PlayerSeat{{Room: room, Seat: seat}}}
}

// Players yields a player for each seat and each removal in a fleet, in no
// order. It reads in pages, as [Registry.Rooms] does.
func (r *Registry) Players(ctx context.Context, fleet Fleet) iter.Seq2[api.Player, error] {
	return func(yield func(api.Player, error) bool) {
		seen := map[string]bool{}
		for page, err := range store.Pages(ctx, scanPlayers, r.store, fleet, store.Request{"size": rostersPerPage}) {
			if err != nil {
				yield(api.Player{}, err)
				return
			}
			for name, roster := range page.Rosters {
				id := fleet.Name + "/" + name
				for player, seat := range record.Seats(roster) {
					if !seen[name] && !yield(place(player, id, seat), nil) {
						return
					}
				}
				seen[name] = true
			}
		}
	}
}
