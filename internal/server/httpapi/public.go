package httpapi

import (
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) publicRooms(r *request) (any, error) {
	httpio.AllowAnyOrigin(r.http, "GET", false)
	if err := httpio.TooOften(r.http, a.browsers.Take(a.proxies.Source(r.http)), "requests for public lists from this address"); err != nil {
		return nil, err
	}
	var q api.PublicRoomsQuery
	err := r.query(params{
		"region": filter{&q.Region}, "placement": filter{&q.Placement}, "min_free": &q.MinFree, "min_players": &q.MinPlayers,
		"attr.": &q.Attributes, "q": &q.Search, "sort": &q.Sort, "order": anyCase{&q.Order}, "limit": &q.Limit, "cursor": &q.Cursor,
	})
	if err != nil {
		return nil, err
	}
	r.mayWait()
	page, err := a.view.PublicRooms(r.context(), r.fleet, q)
	if err == nil {
		r.http.Response.Header.Set("Cache-Control", "public, max-age=1")
	}
	return page, err
}

func (a *API) publicPreflight(r *request) (any, error) {
	httpio.AllowAnyOrigin(r.http, "GET", true)
	return nil, nil
}
