package client

import (
	"context"
	"io"
	"net/http"

	"github.com/usher-rooms/usher/registry/api"
)

// Export begins a backup of every environment, which takes an admin key that is not confined. The
// caller reads and closes it. If usher fails on the way, so does a read. Only ctx limits how long it takes.
// A front end that lacks the file of a build answers [api.ErrBuildMissing].
func (c *Client) Export(ctx context.Context) (io.ReadCloser, error) {
	return c.export(ctx, query{})
}

// ExportAllowingMissing is [Client.Export] that leaves out the builds whose files the front end lacks.
func (c *Client) ExportAllowingMissing(ctx context.Context) (io.ReadCloser, error) {
	return c.export(ctx, query{values: map[string]string{"allow_missing_builds": "true"}})
}

func (c *Client) export(ctx context.Context, q query) (io.ReadCloser, error) {
	prepared, err := c.prepare(ctx, request{method: "GET", path: path{"v1", "export"}, query: q})
	if err != nil {
		return nil, err
	}
	var backup io.ReadCloser
	err = c.repeat(ctx, always, func() *failure {
		response, err := c.stream.Do(prepared.Clone(ctx))
		if err != nil {
			return unanswered(err)
		}
		if response.StatusCode != http.StatusOK {
			defer response.Body.Close()
			return c.refused(response)
		}
		backup = download{response.Body}
		return nil
	})
	return backup, err
}

type download struct{ io.ReadCloser }

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		err = caused{api.ErrUnavailable.Errorf("the export broke off (%v); usher's log may have the cause", err), err}
	}
	return n, err
}

// Import sends a backup of size bytes, or of unknown size with -1, and returns when all of it is in
// the store. It is not retried: after [api.ErrUnavailable], another call with the same file completes
// it. Only ctx limits how long it takes. It does not close body.
func (c *Client) Import(ctx context.Context, body io.Reader, size int64) (api.Backup, error) {
	var backup api.Backup
	err := c.upload(ctx, request{method: "POST", path: path{"v1", "import"}, retry: never}, "the backup", body, size, &backup)
	return backup, err
}
