package hathora

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// request is what a handler reads. Its http is used again when the handler returns.
type request struct {
	parts *Parts
	http  *fasthttp.RequestCtx
	// query may have names that the route does not know, as Hathora allowed.
	query url.Values
	// id is the path's first segment in braces other than {appId}, and part the second.
	id, part string
	// fleet and app are set, and the app exists, when the path has {appId}.
	fleet store.Fleet
	app   *hosting.App
	// key is set on a route for developers, and player on one that takes a player's token.
	key    *auth.Key
	player string
}

func (r *request) bind(name, value string) {
	switch {
	case name == "{appId}":
		r.fleet.Name = value
	case r.id == "":
		r.id = value
	default:
		r.part = value
	}
}

func (r *request) context() context.Context { return httpio.WorkOf(r.http).Context() }

// A handler calls these, which act for whoever asks.
func (r *request) registry() *rooms.Registry { return r.parts.Registry.As(r.caller()) }
func (r *request) hosting() *hosting.Hosting { return r.parts.Hosting.As(r.caller()) }

func (r *request) caller() store.Caller {
	caller := store.Caller{Actor: "anyone", Keyless: true}
	if r.key != nil {
		caller = r.key.Caller()
	} else if r.player != "" {
		caller.Actor = "player " + r.player
	}
	return caller
}

func (r *request) decode(target any) error {
	body, err := httpio.Body(r.http)
	if err != nil {
		return err
	}
	return lenient.Decode(body, target)
}

// number returns a whole number of the query, or otherwise when it is left out.
func (r *request) number(name string, otherwise, least, most int64) (int64, error) {
	text := r.query.Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, limits.Field(name, fmt.Errorf("%s is not a whole number", limits.Quote(text)))
	}
	return n, limits.Field(name, limits.CheckRange(n, least, most))
}

// baseURL returns where the client reaches this API.
func (a *API) baseURL(r *request) string {
	switch {
	case a.config.URL != "":
		return a.config.URL
	case a.Proxies.CameOverTLS(r.http):
		return "https://" + string(r.http.Host())
	}
	return "http://" + string(r.http.Host())
}
