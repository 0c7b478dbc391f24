package client

import (
	"context"
	"strconv"

	"github.com/usher-rooms/usher/registry/api"
)

// Deploy makes the fleet's next version.
func (c *Client) Deploy(ctx context.Context, fleet string, wanted api.DeploymentRequest) (api.Deployment, error) {
	return call[api.Deployment](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "deployments"), body: wanted, retry: keyed})
}

// Deployments returns a fleet's deployments, newest first.
func (c *Client) Deployments(ctx context.Context, fleet string) ([]api.Deployment, error) {
	list, err := get[api.DeploymentList](ctx, c, c.fleetPath(fleet, "deployments"), nil)
	return list.Deployments, err
}

// Activate makes a version current at once, which is also the way back to an earlier one.
func (c *Client) Activate(ctx context.Context, fleet string, version int) (api.Deployment, error) {
	return call[api.Deployment](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "deployments", strconv.Itoa(version), "activate"), retry: always})
}

// Scale changes a version's warm processes and its limit, and makes no new version.
func (c *Client) Scale(ctx context.Context, fleet string, version int, scale api.DeploymentScale) (api.Deployment, error) {
	return call[api.Deployment](ctx, c, request{method: "PATCH", path: c.fleetPath(fleet, "deployments", strconv.Itoa(version)), body: scale, retry: always})
}
