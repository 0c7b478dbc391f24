package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/server/metrics"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// request is what a handler reads. It is used again when the handler returns.
type request struct {
	api      *API
	http     *fasthttp.RequestCtx
	key      *auth.Key
	fleet    store.Fleet
	room, id string
	// rawQuery is "" once it has been read.
	rawQuery string
	answers  *metrics.Answers
}

func (r *request) context() context.Context { return httpio.WorkOf(r.http).Context() }

// mayWait gives a request that waits for something, or reads a whole fleet, the time for that.
func (r *request) mayWait() { httpio.WorkOf(r.http).Extend(limits.WaitMS * time.Millisecond) }

func (r *request) caller() store.Caller {
	caller := r.key.Caller()
	if key := r.http.Request.Header.Peek("Idempotency-Key"); r.http.IsPost() {
		caller.IdempotencyKey = string(key)
	} else if len(key) > 0 && !r.http.IsGet() {
		// A matchmaker may free a reservation under the key with which it made it.
		caller.IdempotencyKey = fmt.Sprintf("%s %s %s", key, r.http.Method(), r.http.RequestURI())
	}
	return caller
}

// A handler calls these, which act for the request's key.
func (r *request) registry() *rooms.Registry { return r.api.registry.As(r.caller()) }
func (r *request) hosting() *hosting.Hosting { return r.api.hosting.As(r.caller()) }
func (r *request) pool() *pool.Pool          { return r.api.pool.As(r.caller()) }

func (r *request) bind(name, value string) {
	switch name {
	case "{env}":
		r.fleet.Env = value
	case "{fleet}":
		r.fleet.Name = value
	case "{name}":
		r.room = value
	default:
		r.id = value
	}
}

func (r *request) decode(target any) error {
	if len(r.http.Request.Header.Peek("Idempotency-Key")) > limits.IdempotencyKey {
		return limits.Field("Idempotency-Key", fmt.Errorf("is longer than %d bytes", limits.IdempotencyKey))
	}
	// A field that was put in the query would otherwise go unread, and a key come out unconfined.
	if r.rawQuery != "" {
		if err := r.query(nil); err != nil {
			return err
		}
	}
	body, err := httpio.Body(r.http)
	if err != nil {
		return err
	}
	return lenient.Decode(body, target)
}

// reach refuses a key that is confined away from a fleet of the request's environment.
func (r *request) reach(fleet string) error { return r.key.CheckReach(r.fleet.Env, fleet) }

// scopedQuery is [request.query] for a route over an environment. It sets the
// fleet that the answer is held to, by the query or by the key, or "" for all.
func (r *request) scopedQuery(fleet *string, into params) error {
	into["fleet"] = filter{fleet}
	if err := r.query(into); err != nil {
		return err
	}
	*fleet = cmp.Or(*fleet, r.key.Fleet)
	return r.reach(*fleet)
}

// params maps the names in a query to where their values go: a pointer, a [filter], an [asJSON] or an
// [anyCase]. The name "attr." takes every attr.KEY into a *map[string]string.
type params map[string]any

// anyCase wraps the target of an enum that has no type of its own.
type anyCase struct{ word *string }

// asJSON wraps the target of a parameter that holds JSON.
type asJSON struct{ target any }

// filter wraps the target of a parameter that means all when it is left out, and so may not be empty.
type filter struct{ target any }

func (f filter) set(name, value string, query url.Values) error {
	if strings.TrimSpace(value) != "" {
		if err := (params{name: f.target}).set(name, value, query); err != nil || !reflect.ValueOf(f.target).Elem().IsZero() {
			return err
		}
	}
	// An instance has one region and one version, so beside it these widen nothing.
	if (name == "region" || name == "version") && strings.TrimSpace(query.Get("instance")) != "" {
		return nil
	}
	return limits.Field(name, lenient.ErrEmptyScope)
}

// query reads the query, and refuses a name that it does not know, since a
// filter that is misspelt would otherwise give a wrong answer silently.
func (r *request) query(into params) error {
	values, err := httpio.ParseQuery(r.rawQuery)
	if r.rawQuery = ""; err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all := values[name]
		if len(all) > 1 {
			return limits.Field("query", fmt.Errorf("%s is given more than once", limits.Quote(name)))
		}
		if err := into.set(name, all[0], values); err != nil {
			return err
		}
	}
	return nil
}

func (p params) set(name, value string, query url.Values) error {
	target := p[name]
	key, isAttribute := strings.CutPrefix(name, "attr.")
	if isAttribute {
		target = p["attr."]
	}
	switch target := target.(type) {
	case filter:
		return target.set(name, value, query)
	case *map[string]string:
		if *target == nil {
			*target = map[string]string{}
		}
		(*target)[key] = value
	case asJSON:
		return lenient.JSONText(name, value, target.target)
	case anyCase:
		*target.word = strings.ToLower(value)
	case nil:
		// "_" is what browsers' libraries add to defeat a cache.
		if name != "_" {
			return limits.Field("query", fmt.Errorf("%s is not a parameter of this route", limits.Quote(name)))
		}
	default:
		err := lenient.Text(name, value, target)
		// 0 is how Go leaves a limit out, but over HTTP it was asked for.
		if limit, ok := target.(*int); ok && err == nil && name == "limit" && value != "" {
			return limits.Field(name, limits.CheckRange(int64(*limit), 1, limits.Page))
		}
		return err
	}
	return nil
}
