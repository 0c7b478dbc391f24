package client

import (
	"context"
	"io"
	"iter"
	"strconv"

	"github.com/usher-rooms/usher/registry/api"
)

// StartProcess starts a process with no room, for later rooms to go into. It does not wait for the start.
func (c *Client) StartProcess(ctx context.Context, fleet string, wanted api.ProcessRequest) (api.Process, error) {
	return call[api.Process](ctx, c, request{method: "POST", path: c.fleetPath(fleet, "processes"), body: wanted, retry: keyed})
}

// Process returns a hosted process, also one that has stopped.
func (c *Client) Process(ctx context.Context, fleet, id string) (api.Process, error) {
	return get[api.Process](ctx, c, c.processPath(fleet, id), nil)
}

// ProcessPage returns one page of a fleet's processes.
func (c *Client) ProcessPage(ctx context.Context, fleet string, q api.ProcessesQuery) (api.ProcessPage, error) {
	return get[api.ProcessPage](ctx, c, c.fleetPath(fleet, "processes"), query{"status": q.Status, "machine": q.Machine, "limit": number(q.Limit), "cursor": q.Cursor})
}

// Processes yields the processes of every page, and ends at an error. Limit is the size of a page.
func (c *Client) Processes(ctx context.Context, fleet string, q api.ProcessesQuery) iter.Seq2[api.Process, error] {
	return pages(q.Cursor, func(cursor string) ([]api.Process, *string, error) {
		q := q
		q.Cursor = cursor
		page, err := c.ProcessPage(ctx, fleet, q)
		return page.Processes, page.NextCursor, err
	})
}

// ProcessPlacements returns the stays of a process's rooms, present and past, oldest first.
func (c *Client) ProcessPlacements(ctx context.Context, fleet, id string) ([]api.RoomPlacement, error) {
	list, err := get[api.RoomPlacementList](ctx, c, c.processPath(fleet, id, "placements"), nil)
	return list.Placements, err
}

// ProcessUsage returns what a process has used over its life.
func (c *Client) ProcessUsage(ctx context.Context, fleet, id string) (api.ProcessUsage, error) {
	return get[api.ProcessUsage](ctx, c, c.processPath(fleet, id, "usage"), nil)
}

// StopProcess asks that a process be stopped, and does not wait for that.
func (c *Client) StopProcess(ctx context.Context, fleet, id string) error {
	// Unlike a room's name, a process's id is never used again.
	return c.do(ctx, request{method: "DELETE", path: c.processPath(fleet, id), retry: always}, nil)
}

// Logs opens a process's output, which the caller must close. Only ctx limits how long it
// stays open. Output that breaks off is not resumed: Read then fails with [api.ErrUnavailable].
func (c *Client) Logs(ctx context.Context, fleet, id string, q api.LogsQuery) (io.ReadCloser, error) {
	values := query{}
	if q.Follow {
		values["follow"] = "true"
	}
	if q.Tail != nil {
		values["tail"] = strconv.Itoa(*q.Tail)
	}
	output, err := c.open(ctx, request{method: "GET", path: c.processPath(fleet, id, "logs"), query: values, retry: always}, "text/plain")
	if err != nil {
		return nil, err
	}
	return download{output, "the log broke off: %v"}, nil
}
