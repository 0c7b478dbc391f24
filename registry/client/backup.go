package client

import (
	"context"
	"io"

	"github.com/usher-rooms/usher/registry/api"
)

// Export begins a backup of every environment, which takes an admin key that is not confined. The
// caller reads and closes it. If usher fails on the way, so does a read. Only ctx limits how long it takes.
// A front end that lacks the file of a build answers [api.ErrBuildMissing].
func (c *Client) Export(ctx context.Context) (io.ReadCloser, error) {
	return c.export(ctx, nil)
}

// ExportAllowingMissing is [Client.Export] that leaves out the builds whose files the front end lacks.
func (c *Client) ExportAllowingMissing(ctx context.Context) (io.ReadCloser, error) {
	return c.export(ctx, query{"allow_missing_builds": "true"})
}

func (c *Client) export(ctx context.Context, q query) (io.ReadCloser, error) {
	backup, err := c.open(ctx, request{method: "GET", path: path{"v1", "export"}, query: q, retry: always}, "")
	if err != nil {
		return nil, err
	}
	return download{backup, "the export broke off (%v); usher's log may have the cause"}, nil
}

// Import sends a backup of size bytes, or of unknown size with -1, and returns when all of it is in
// the store. It is not retried: after [api.ErrUnavailable], another call with the same file completes
// it. Only ctx limits how long it takes. It does not close body.
func (c *Client) Import(ctx context.Context, body io.Reader, size int64) (api.Backup, error) {
	var backup api.Backup
	err := c.upload(ctx, request{method: "POST", path: path{"v1", "import"}, retry: never}, "the backup", body, size, &backup)
	return backup, err
}
