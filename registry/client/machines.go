package client

import (
	"context"

	"github.com/usher-rooms/usher/registry/api"
)

// Machines returns the machines that serve what the key reaches.
func (c *Client) Machines(ctx context.Context) ([]api.Machine, error) {
	list, err := get[api.MachineList](ctx, c, path{"v1", "machines"}, nil)
	return list.Machines, err
}

// DrainMachine gives a machine no new rooms.
func (c *Client) DrainMachine(ctx context.Context, id string) error {
	return c.do(ctx, request{method: "POST", path: path{"v1", "machines", id, "drain"}}, nil)
}

// DrainMachineWith also stops new seats, or sets a deadline.
func (c *Client) DrainMachineWith(ctx context.Context, id string, drain api.MachineDrain) error {
	return c.do(ctx, request{method: "POST", path: path{"v1", "machines", id, "drain"}, body: drain}, nil)
}

// DeleteMachine forgets a machine whose agent is silent. Its processes are lost at once.
func (c *Client) DeleteMachine(ctx context.Context, id string) error {
	return c.delete(ctx, path{"v1", "machines", id})
}

// UndrainMachine undoes [Client.DrainMachine].
func (c *Client) UndrainMachine(ctx context.Context, id string) error {
	return c.delete(ctx, path{"v1", "machines", id, "drain"})
}

// Regions says where to measure the latency to each region. It needs no key.
func (c *Client) Regions(ctx context.Context) ([]api.Region, error) {
	list, err := get[api.RegionList](ctx, c, path{"v1", "regions"}, nil)
	return list.Regions, err
}
