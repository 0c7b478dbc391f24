// Package httpapi is usher's HTTP API. A handler decodes, makes one call and
// encodes: no rule of the domain lives here.
package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/goccy/go-json"
	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/auth"
	"github.com/usher-rooms/usher/internal/builds"
	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/pool"
	"github.com/usher-rooms/usher/internal/roomscan"
	"github.com/usher-rooms/usher/internal/roomview"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/webhook"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

// API answers requests.
type API struct {
	registry *registry.Registry
	hosting  *hosting.Hosting
	pool     *pool.Pool
	keys     *auth.Keyring
	view     *roomview.View
	log      zerolog.Logger
	patterns []pattern
	webhooks *webhook.Sender
	builds   *builds.Store
	uploads  *uploads

	// open lasts until EndStreams.
	open         context.Context
	endStreams   context.CancelFunc
	feeds        *feeds
	streams      atomic.Int64
	streamLimits streamLimits
}

// Parts are what an API answers from.
type Parts struct {
	Store    *store.Store
	Registry *registry.Registry
	Hosting  *hosting.Hosting
	Pool     *pool.Pool
	Keys     *auth.Keyring
	Webhooks *webhook.Sender
	Builds   *builds.Store
	Log      zerolog.Logger
}

// allRooms is the registry's live rooms with hosting's dormant ones.
type allRooms struct {
	*registry.Registry
	hosting *hosting.Hosting
	store   *store.Store
}

// Rooms spares the view, which changes no room, a map of attributes for each.
func (s allRooms) Rooms(ctx context.Context, fleet registry.Fleet) iter.Seq2[api.Room, error] {
	return roomscan.Rooms(ctx, s.store, store.Fleet(fleet))
}

func (s allRooms) DormantRooms(ctx context.Context, fleet registry.Fleet, status api.Status) iter.Seq2[api.Room, error] {
	return s.hosting.DormantRooms(ctx, store.Fleet(fleet), status)
}

// New returns an API.
func New(p Parts) *API {
	a := &API{
		registry: p.Registry, hosting: p.Hosting, pool: p.Pool, keys: p.Keys, webhooks: p.Webhooks, builds: p.Builds, log: p.Log,
		view: roomview.New(allRooms{p.Registry, p.Hosting, p.Store}), patterns: compile(Routes()),
		uploads: newUploads(), streamLimits: defaultStreamLimits,
	}
	a.open, a.endStreams = context.WithCancel(context.Background())
	a.feeds = &feeds{ctx: a.open, events: p.Registry.Events, log: p.Log, waiting: map[registry.Fleet]map[chan<- batch]string{}}
	return a
}

// EndStreams ends the streams and the long waits, which a shutdown would sit out.
func (a *API) EndStreams() { a.endStreams() }

var requests = sync.Pool{New: func() any { return new(request) }}

// Handle answers one request.
func (a *API) Handle(ctx *fasthttp.RequestCtx) {
	r := requests.Get().(*request)
	*r = request{http: ctx}
	defer func() {
		if cause := recover(); cause != nil {
			a.refuse(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		requests.Put(r)
	}()
	if err := a.answer(r); err != nil {
		a.refuse(ctx, err)
	}
}

func (a *API) answer(r *request) error {
	var path string
	path, r.rawQuery, _ = strings.Cut(target(r.http), "?")
	route, err := a.route(r, path)
	if err != nil && serveDashboard(r.http, path) {
		return nil
	} else if err != nil {
		return err
	}
	if route.Roles != nil {
		if err := a.admit(r, route); err != nil {
			return err
		}
	}
	reply, err := route.handle(a, r)
	if err != nil {
		return err
	}
	r.http.SetStatusCode(route.Status)
	if reply == nil {
		return nil
	}
	return writeJSON(r.http, reply)
}

// target returns the path and query as they were sent.
func target(ctx *fasthttp.RequestCtx) string {
	if raw := ctx.Request.Header.RequestURI(); len(raw) > 0 && raw[0] == '/' {
		return string(raw)
	}
	// A proxy may send the whole URL.
	return string(ctx.URI().PathOriginal()) + "?" + string(ctx.URI().QueryString())
}

// bearer returns the key that a request was sent with, if any.
func bearer(ctx *fasthttp.RequestCtx) []byte {
	scheme, secret, _ := bytes.Cut(ctx.Request.Header.Peek("Authorization"), []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return nil
	}
	return bytes.TrimSpace(secret)
}

// admit finds the request's key, and checks its role and its reach.
func (a *API) admit(r *request, route *pattern) (err error) {
	secret := bearer(r.http)
	if len(secret) == 0 {
		return api.ErrUnauthorized.Errorf("send a key in the header Authorization: Bearer KEY")
	}
	if r.key, err = a.keys.Find(context.Background(), secret); err != nil {
		return err
	}
	if r.key.Role != api.RoleAdmin && !slices.Contains(route.Roles, r.key.Role) {
		return api.ErrForbidden.Errorf("a key with the role %s cannot do this; it takes one of %v", r.key.Role, append(slices.Clone(route.Roles), api.RoleAdmin))
	}
	if r.fleet.Env != "" {
		return r.reach(r.fleet.Name)
	}
	return nil
}

const jsonType = "application/json"

func writeJSON(ctx *fasthttp.RequestCtx, value any) error {
	ctx.SetContentType(jsonType)
	encoder := json.NewEncoder(ctx)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (a *API) refuse(ctx *fasthttp.RequestCtx, err error) {
	var refusal *api.Error
	if !errors.As(err, &refusal) {
		a.log.Error().Err(err).Msg("a request failed")
		refusal = api.ErrInternal.Errorf("the request failed; usher's log has the cause")
	}
	status := statusOf(err, refusal.Code)
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		ctx.Response.Header.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		ctx.Response.Header.Set("WWW-Authenticate", "Bearer")
	}
	if heldLength(ctx) != 0 {
		linger(ctx)
	}
	ctx.ResetBody()
	ctx.SetStatusCode(status)
	_ = writeJSON(ctx, refusal) // two strings always encode
}

// HandleUnread answers a request that the server could not read. The cause is
// not repeated, because it may quote a header with a key in it.
func (a *API) HandleUnread(ctx *fasthttp.RequestCtx, err error) {
	linger(ctx)
	var small *fasthttp.ErrSmallBuffer
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		a.refuse(ctx, api.ErrTooLarge.Errorf("the body is over the limit of %d bytes", limits.Body))
	case errors.As(err, &small):
		a.refuse(ctx, api.ErrTooLarge.Errorf("the URL and headers are over the limit of %d bytes", limits.Head))
	default:
		a.refuse(ctx, api.ErrInvalidRequest.Errorf("the request is not valid HTTP/1.1, or came too slowly"))
	}
}
