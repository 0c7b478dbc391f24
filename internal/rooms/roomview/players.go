package roomview

import (
	"cmp"
	"context"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Players returns a page of the players who have a seat or a removal in an environment.
func (v *View) Players(ctx context.Context, env string, query api.PlayersQuery) (api.PlayerPage, error) {
	limit, limitErr := limits.PageSize(query.Limit)
	first, cursorErr := newPicker[string]("player", false, query.Cursor, limit)
	if err := cmp.Or(limitErr, cursorErr, checkFilters(env, &api.RoomsQuery{Fleet: query.Fleet})); err != nil {
		return api.PlayerPage{}, err
	}
	lists, age, err := eachFleet(ctx, v, &v.players, env, query.Fleet, 0, v.source.Players)
	if err != nil {
		return api.PlayerPage{}, err
	}

	// A fleet's list has an item for each of a player's rooms.
	search, places := strings.ToLower(query.Search), map[string][]api.Player{}
	for _, players := range lists {
		for i := range players {
			if id := players[i].Player; contains(id, search) {
				if known := places[id]; known != nil {
					places[id] = append(known, players[i])
				} else {
					places[id] = players[i : i+1 : i+1]
					first.offer(sortKey{ID: id}, id)
				}
			}
		}
	}
	ids, next := first.page()
	page := api.PlayerPage{Players: []api.Player{}, Total: len(places), NextCursor: next, AgeMS: age}
	for _, id := range ids {
		page.Players = append(page.Players, record.MergePlayer(id, places[id]))
	}
	return page, nil
}
