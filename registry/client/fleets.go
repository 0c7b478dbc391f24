package client

import (
	"context"

	"github.com/usher-rooms/usher/registry/api"
)

// Envs returns every environment that the key reaches.
func (c *Client) Envs(ctx context.Context) ([]api.Env, error) {
	list, err := get[api.EnvList](ctx, c, path{"v1", "envs"}, nil)
	return list.Envs, err
}

// Fleets returns the environment's fleets.
func (c *Client) Fleets(ctx context.Context) ([]api.Fleet, error) {
	list, err := get[api.FleetList](ctx, c, c.envPath("fleets"), nil)
	return list.Fleets, err
}

// Fleet returns a fleet's counts and settings.
func (c *Client) Fleet(ctx context.Context, fleet string) (api.Fleet, error) {
	return get[api.Fleet](ctx, c, c.fleetPath(fleet), nil)
}

// UpdateFleet changes the settings that the update names, and returns them all.
func (c *Client) UpdateFleet(ctx context.Context, fleet string, update api.FleetUpdate) (api.Fleet, error) {
	return call[api.Fleet](ctx, c, request{method: "PATCH", path: c.fleetPath(fleet), body: update, retry: always})
}

// DeleteFleet deletes a fleet that has no rooms.
func (c *Client) DeleteFleet(ctx context.Context, fleet string) error {
	return c.delete(ctx, c.fleetPath(fleet))
}

// DrainFleet gives the rooms that match no new players.
func (c *Client) DrainFleet(ctx context.Context, fleet string, drain api.FleetDrain) error {
	drain.ClosesInMS = deadline(drain.ClosesInMS)
	return c.do(ctx, request{method: "POST", path: c.fleetPath(fleet, "drain"), body: drain}, nil)
}

// DrainRooms is [Client.DrainFleet] that says how many rooms match, so that a misspelt filter shows.
func (c *Client) DrainRooms(ctx context.Context, fleet string, drain api.FleetDrain) (api.Drained, error) {
	drain.ClosesInMS = deadline(drain.ClosesInMS)
	return call[api.Drained](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "drain"), body: drain})
}

// UndrainFleet undoes the drain that has these filters, or every drain when none is set.
func (c *Client) UndrainFleet(ctx context.Context, fleet string, drain api.FleetDrain) error {
	_, err := c.UndoFleetDrain(ctx, fleet, drain)
	return err
}

// UndoFleetDrain is [Client.UndrainFleet] that reports whether such a drain was in force.
func (c *Client) UndoFleetDrain(ctx context.Context, fleet string, drain api.FleetDrain) (bool, error) {
	filters := query{"instance": drain.Instance, "region": drain.Region, "version": number(drain.Version)}
	nothing, err := call[*api.NothingUndone](ctx, c, request{method: "DELETE", path: c.fleetPath(fleet, "drain"), query: filters})
	return err == nil && nothing == nil, err
}

// TestWebhook sends a fleet's webhook one event, and says whether its receiver took it.
func (c *Client) TestWebhook(ctx context.Context, fleet string) (api.WebhookTest, error) {
	return call[api.WebhookTest](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "webhook", "test")})
}
