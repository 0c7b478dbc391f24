package client

import (
	"context"
	"encoding/json"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// CreateRoom makes a hosted room, which may still be starting: see [Client.Connection].
// [api.ErrNoCapacity] is returned at once, so that the caller can try another region.
func (c *Client) CreateRoom(ctx context.Context, fleet string, wanted api.RoomRequest) (api.Room, error) {
	return call[api.Room](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "rooms"), body: wanted, retry: keyed})
}

// UpdateRoom changes a hosted room. Its game server goes on running.
func (c *Client) UpdateRoom(ctx context.Context, fleet, name string, update api.RoomUpdate) error {
	body := struct {
		api.RoomUpdate
		Config *json.RawMessage `json:"config,omitempty"`
	}{RoomUpdate: update}
	if update.ChangesConfig() {
		body.Config = &update.Config
	}
	return c.do(ctx, request{method: "PATCH", path: c.roomPath(fleet, name), body: body}, nil)
}

// RoomPlacements returns a hosted room's stays in processes, oldest first.
func (c *Client) RoomPlacements(ctx context.Context, fleet, name string) ([]api.RoomPlacement, error) {
	list, err := get[api.RoomPlacementList](ctx, c, c.roomPath(fleet, name, "placements"), nil)
	return list.Placements, err
}

// SuspendRoom takes a hosted room out of its process, and keeps it for [Client.Connection] to wake.
func (c *Client) SuspendRoom(ctx context.Context, fleet, name string) error {
	return c.do(ctx, request{method: "POST", path: c.roomPath(fleet, name, "suspend")}, nil)
}

// Console writes a line to the standard input of a hosted room's server. [Client.Logs] has its output.
func (c *Client) Console(ctx context.Context, fleet, name, line string) error {
	return c.do(ctx, request{method: "POST", path: c.roomPath(fleet, name, "console"), body: api.ConsoleInput{Line: line}, retry: keyed}, nil)
}

// Connection says how to reach a room, and wakes it if it is suspended. It waits
// up to wait, which may be of any length, for the room to be active. A room that
// is not active by then is no error: check the Status. One that could not start
// is [api.ErrRoomDestroyed].
func (c *Client) Connection(ctx context.Context, fleet, name string, wait time.Duration) (api.Connection, error) {
	// longestHold is the route's limit. spacing keeps answers that come early from making a busy loop.
	const longestHold, spacing = time.Minute, 250 * time.Millisecond
	deadline := time.Now().Add(wait)
	for {
		var connection api.Connection
		asked := time.Now()
		err := c.repeat(ctx, always, func() *failure {
			connection = api.Connection{}
			return c.await(ctx, c.roomPath(fleet, name, "connection"), query{}, min(max(time.Until(deadline), 0), longestHold), &connection)
		})
		if err != nil {
			return api.Connection{}, err
		}
		if connection.Status == api.StatusActive || time.Until(deadline) <= 0 {
			return connection, nil
		}
		if err := c.wait(ctx, min(spacing-time.Since(asked), time.Until(deadline))); err != nil {
			return api.Connection{}, unavailable("the room is still "+string(connection.Status), err)
		}
	}
}

// await makes one attempt, whose time limit starts where usher's hold ends.
func (c *Client) await(ctx context.Context, p path, q query, hold time.Duration, reply any) *failure {
	q["wait_ms"] = number(int((hold + time.Millisecond - 1).Milliseconds()))
	sent, err := c.prepare(ctx, request{method: "GET", path: p, query: q})
	if err != nil {
		return &failure{err: err}
	}
	patient := c.calls
	if patient.Timeout > 0 {
		patient.Timeout += hold
	}
	return c.exchange(&patient, sent, reply)
}
