package client

import (
	"context"
	"iter"

	"github.com/usher-rooms/usher/registry/api"
)

// AuditPage returns one page of the environment's audit log, newest first.
func (c *Client) AuditPage(ctx context.Context, q api.AuditQuery) (api.AuditPage, error) {
	return get[api.AuditPage](ctx, c, c.envPath("audit"), query{"fleet": q.Fleet, "limit": number(q.Limit), "cursor": q.Cursor})
}

// Audit yields the entries of every page, and ends at an error. Limit is the size of a page.
func (c *Client) Audit(ctx context.Context, q api.AuditQuery) iter.Seq2[api.AuditEntry, error] {
	return pages(q.Cursor, func(cursor string) ([]api.AuditEntry, *string, error) {
		q := q
		q.Cursor = cursor
		page, err := c.AuditPage(ctx, q)
		return page.Entries, page.NextCursor, err
	})
}
