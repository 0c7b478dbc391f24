package httpapi

import (
	"bytes"
	"cmp"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

func (a *API) events(r *request) (any, error) {
	var after, cursor string
	var limit int
	if err := r.query(params{"after": &after, "cursor": &cursor, "limit": &limit}); err != nil {
		return nil, err
	}
	after = cmp.Or(cursor, after)
	header := &r.http.Request.Header
	if !bytes.Contains(bytes.ToLower(header.Peek("Accept")), []byte(streamType)) {
		return r.registry().Events(r.context(), r.fleet, after, limit)
	}
	// A client that reconnects sends the URL that it began with, so the header wins.
	last := string(header.Peek("Last-Event-ID"))
	if err := limits.Optional(limits.CheckEventID, last); err != nil {
		return nil, limits.Field("Last-Event-ID", err)
	}
	return nil, a.openStream(r, cmp.Or(last, after))
}
