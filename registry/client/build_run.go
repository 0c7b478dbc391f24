package client

import (
	"context"
	"encoding/json"
	"io"

	"github.com/usher-rooms/usher/registry/api"
)

// RunBuild has a container machine build the Dockerfile of an upload, and writes what it prints to
// output. A build that fails is a result and no error. Only ctx limits how long it takes.
func (c *Client) RunBuild(ctx context.Context, fleet, id string, output io.Writer) (api.BuildResult, error) {
	body, err := c.open(ctx, request{method: "POST", path: c.fleetPath(fleet, "builds", id, "run"), retry: never}, "")
	if err != nil {
		return api.BuildResult{}, err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var line api.BuildLine
		if err := lines.Decode(&line); err != nil {
			return api.BuildResult{}, unreadable(err).err
		}
		if _, err := io.WriteString(output, line.Output); err != nil {
			return api.BuildResult{}, caused{api.ErrInvalidRequest.Errorf("the build's output cannot be written: %v", err), err}
		}
		if line.Result != nil {
			return *line.Result, nil
		}
	}
}
