package httpapi

import "cmp"

func (a *API) events(r *request) (any, error) {
	var after, cursor string
	var limit int
	if err := r.query(params{"after": &after, "cursor": &cursor, "limit": &limit}); err != nil {
		return nil, err
	}
	return a.registry.Events(r.context(), r.fleet, cmp.Or(cursor, after), limit)
}
