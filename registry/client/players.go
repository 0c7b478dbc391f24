package client

import (
	"context"
	"iter"

	"github.com/usher-rooms/usher/registry/api"
)

// RemovePlayer kicks a player, and keeps them out for as long as the room lives.
func (c *Client) RemovePlayer(ctx context.Context, fleet, room, player string) error {
	return c.delete(ctx, c.roomPath(fleet, room, "players", player))
}

// RestorePlayer undoes [Client.RemovePlayer], and reports whether the player was removed.
func (c *Client) RestorePlayer(ctx context.Context, fleet, room, player string) (bool, error) {
	nothing, err := call[*api.NothingUndone](ctx, c, request{method: "DELETE", path: c.roomPath(fleet, room, "removals", player)})
	return err == nil && nothing == nil, err
}

// KickPlayer has a player disconnected, and bans nobody.
func (c *Client) KickPlayer(ctx context.Context, fleet, room, player string) error {
	return c.do(ctx, request{method: "POST", path: c.roomPath(fleet, room, "players", player, "kick"), retry: keyed}, nil)
}

// Player says where a player is in the environment.
func (c *Client) Player(ctx context.Context, player string) (api.Player, error) {
	return get[api.Player](ctx, c, c.envPath("players", player), nil)
}

// PlayerPage returns one page of the environment's players.
func (c *Client) PlayerPage(ctx context.Context, q api.PlayersQuery) (api.PlayerPage, error) {
	return get[api.PlayerPage](ctx, c, c.envPath("players"), query{"q": q.Search, "fleet": q.Fleet, "limit": number(q.Limit), "cursor": q.Cursor})
}

// Players yields the players of every page, and ends at an error. Limit is the size of a page.
func (c *Client) Players(ctx context.Context, q api.PlayersQuery) iter.Seq2[api.Player, error] {
	return pages(q.Cursor, func(cursor string) ([]api.Player, *string, error) {
		q := q
		q.Cursor = cursor
		page, err := c.PlayerPage(ctx, q)
		return page.Players, page.NextCursor, err
	})
}
