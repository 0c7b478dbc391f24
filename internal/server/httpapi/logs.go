package httpapi

import (
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) logs(r *request) (any, error) {
	var q api.LogsQuery
	if err := r.query(params{"follow": &q.Follow, "tail": &q.Tail}); err != nil {
		return nil, err
	}
	chunks, err := r.hosting().ShowLog(r.context(), r.fleet, r.id, q, a.recheck(r))
	if err != nil {
		return nil, err
	}
	return nil, a.streams.Pour(r.http, "text/plain; charset=utf-8", chunks)
}
