package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/usher-rooms/usher/registry/api"
)

// RunBuild has a container machine build the Dockerfile of an upload, and writes what it prints to
// output. A build that fails is a result and no error. Only ctx limits how long it takes.
func (c *Client) RunBuild(ctx context.Context, fleet, id string, output io.Writer) (api.BuildResult, error) {
	prepared, err := c.prepare(ctx, request{method: "POST", path: c.fleetPath(fleet, "builds", id, "run")})
	if err != nil {
		return api.BuildResult{}, err
	}
	var line api.BuildLine
	err = c.repeat(ctx, never, func() *failure {
		response, err := c.stream.Do(prepared)
		if err != nil {
			return unanswered(err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return c.refused(response)
		}
		for lines := json.NewDecoder(response.Body); line.Result == nil; {
			line = api.BuildLine{}
			if err := lines.Decode(&line); err != nil {
				return unreadable(err)
			}
			if _, err := io.WriteString(output, line.Output); err != nil {
				return &failure{err: caused{api.ErrInvalidRequest.Errorf("the build's output cannot be written: %v", err), err}}
			}
		}
		return nil
	})
	if err != nil {
		return api.BuildResult{}, err
	}
	return *line.Result, nil
}
