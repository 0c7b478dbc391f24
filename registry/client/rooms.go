package client

import (
	"context"
	"iter"
	"strconv"

	"github.com/usher-rooms/usher/registry/api"
)

// Beat reports rooms. It is not retried: the next beat is the retry.
func (c *Client) Beat(ctx context.Context, fleet string, beat api.Beat) (api.BeatReply, error) {
	return call[api.BeatReply](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "heartbeat"), body: beat, retry: never})
}

// Room returns a room with its roster.
func (c *Client) Room(ctx context.Context, fleet, name string) (api.Room, error) {
	return get[api.Room](ctx, c, c.roomPath(fleet, name), nil)
}

// FreeRooms returns fresh, open, public rooms, fewest free seats first.
func (c *Client) FreeRooms(ctx context.Context, fleet string, q api.FreeRoomsQuery) ([]api.Room, error) {
	wanted := query{"region": q.Region, "min_free": number(q.MinFree), "version": number(q.Version), "limit": number(q.Limit)}
	if q.AnyVersion {
		wanted["version"] = anyVersion
	}
	if len(q.Where) > 0 {
		where, err := marshal(q.Where)
		if wanted["where"] = string(where); err != nil {
			return nil, api.ErrInvalidRequest.Errorf("where: %v", err)
		}
	}
	list, err := get[api.RoomList](ctx, c, c.fleetPath(fleet, "free-rooms"), wanted.withAttributes(q.Attributes))
	return list.Rooms, err
}

// RoomPage returns one page of the environment's rooms.
func (c *Client) RoomPage(ctx context.Context, q api.RoomsQuery) (api.RoomPage, error) {
	var private, empty string
	if q.Empty {
		empty = "true"
	}
	if q.Private != nil {
		private = strconv.FormatBool(*q.Private)
	}
	return get[api.RoomPage](ctx, c, c.envPath("rooms"), query{
		"fleet": q.Fleet, "region": q.Region, "instance": q.Instance,
		"hosting": string(q.Hosting), "status": string(q.Status),
		"placement": string(q.Placement), "heartbeat": string(q.Heartbeat), "private": private,
		"studio_state": q.StudioState, "min_free": number(q.MinFree), "q": q.Search,
		"version": number(q.Version), "empty": empty, "min_age_ms": number(q.MinAgeMS), "min_beat_age_ms": number(q.MinBeatAgeMS),
		"sort": q.Sort, "order": q.Order, "limit": number(q.Limit), "cursor": q.Cursor,
	}.withAttributes(q.Attributes))
}

// Rooms yields the rooms of every page, and ends at an error. Limit is the size of a page.
func (c *Client) Rooms(ctx context.Context, q api.RoomsQuery) iter.Seq2[api.Room, error] {
	return pages(q.Cursor, func(cursor string) ([]api.Room, *string, error) {
		q := q
		q.Cursor = cursor
		page, err := c.RoomPage(ctx, q)
		return page.Rooms, page.NextCursor, err
	})
}

// PublicRooms returns a page of a fleet's public list. It needs no key.
func (c *Client) PublicRooms(ctx context.Context, fleet string, q api.PublicRoomsQuery) (api.PublicRoomPage, error) {
	return get[api.PublicRoomPage](ctx, c, path{"v1", "public", c.env, fleet, "rooms"}, query{
		"region": q.Region, "placement": string(q.Placement), "min_free": number(q.MinFree), "min_players": number(q.MinPlayers),
		"q": q.Search, "sort": q.Sort, "order": q.Order, "limit": number(q.Limit), "cursor": q.Cursor,
	}.withAttributes(q.Attributes))
}

// Summary counts the live rooms of a fleet, or of the environment when fleet is "".
func (c *Client) Summary(ctx context.Context, fleet string) (api.Summary, error) {
	return get[api.Summary](ctx, c, c.envPath("summary"), query{"fleet": fleet})
}

// DeleteRoom voids a room's holds and tells its server to close it.
func (c *Client) DeleteRoom(ctx context.Context, fleet, name string) error {
	return c.delete(ctx, c.roomPath(fleet, name))
}

// DrainRoom gives a room no new players.
func (c *Client) DrainRoom(ctx context.Context, fleet, name string, drain api.RoomDrain) error {
	drain.ClosesInMS = deadline(drain.ClosesInMS)
	return c.do(ctx, request{method: "POST", path: c.roomPath(fleet, name, "drain"), body: drain}, nil)
}

// deadline writes "at once" as 1 ms. The API refuses 0, which some serialisers write for no deadline.
func deadline(ms *int64) *int64 {
	if ms != nil && *ms == 0 {
		return new(int64(1))
	}
	return ms
}

// UndrainRoom undoes [Client.DrainRoom].
func (c *Client) UndrainRoom(ctx context.Context, fleet, name string) error {
	return c.delete(ctx, c.roomPath(fleet, name, "drain"))
}
