// Package httpapi is usher's HTTP API. A handler decodes, makes one call and
// encodes: no rule of the domain lives here.
package httpapi

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/rooms/roomview"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/backup"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/server/metrics"
	"github.com/usher-rooms/usher/internal/server/signin"
	"github.com/usher-rooms/usher/internal/server/throttle"
	"github.com/usher-rooms/usher/internal/server/webhook"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// API answers requests.
type API struct {
	registry *rooms.Registry
	hosting  *hosting.Hosting
	pool     *pool.Pool
	keys     *auth.Keyring
	signIn   *signin.SignIn
	view     *roomview.View
	log      zerolog.Logger
	router   httpio.Router[countedRoute]
	webhooks *webhook.Sender
	metrics  *metrics.Metrics
	unrouted *metrics.Answers
	builds   *builds.Store
	backups  *backup.Backups
	uploads  *httpio.Uploads
	streams  *httpio.Streams
	waits    *httpio.Waits
	proxies  httpio.Proxies
	// browsers counts the requests for public lists.
	browsers *throttle.Limiter[netip.Addr]
	// open lasts until the streams are ended.
	open  context.Context
	feeds *feeds
	pace  streamPace
}

// Parts are what an API answers from.
type Parts struct {
	Registry *rooms.Registry
	Hosting  *hosting.Hosting
	Pool     *pool.Pool
	Keys     *auth.Keyring
	SignIn   *signin.SignIn
	Webhooks *webhook.Sender
	Metrics  *metrics.Metrics
	Builds   *builds.Store
	Backups  *backup.Backups
	View     *roomview.View
	Streams  *httpio.Streams
	Waits    *httpio.Waits
	Uploads  *httpio.Uploads
	Proxies  httpio.Proxies
	Log      zerolog.Logger
	// PublicListsPerMinute is for each address.
	PublicListsPerMinute int
}

// New returns an API.
func New(p Parts) *API {
	a := &API{
		registry: p.Registry, hosting: p.Hosting, pool: p.Pool, keys: p.Keys, signIn: p.SignIn, webhooks: p.Webhooks, builds: p.Builds, log: p.Log,
		backups: p.Backups, view: p.View, proxies: p.Proxies, browsers: throttle.New[netip.Addr](p.PublicListsPerMinute, time.Minute),
		uploads: p.Uploads, streams: p.Streams, waits: p.Waits, open: p.Streams.Context(), pace: defaultPace,
		metrics: p.Metrics, unrouted: p.Metrics.Route(metrics.Other),
	}
	for _, route := range Routes() {
		a.router.Add(route.Method, route.Path, countedRoute{route, p.Metrics.Route(route.Method + " " + route.Path)})
	}
	a.feeds = &feeds{ctx: a.open, events: p.Registry.Events, log: p.Log, waiting: map[store.Fleet]map[chan<- batch]string{}}
	return a
}

var requests = sync.Pool{New: func() any { return new(request) }}

// Handle answers one request.
func (a *API) Handle(ctx *fasthttp.RequestCtx) {
	r := requests.Get().(*request)
	*r = request{api: a, http: ctx, answers: a.unrouted}
	defer func() {
		if cause := recover(); cause != nil {
			a.refuse(ctx, httpio.LogPanic(a.log, cause))
		}
		r.answers.Count(ctx.Response.StatusCode())
		requests.Put(r)
	}()
	if err := a.answer(r); err != nil {
		a.refuse(ctx, err)
	}
}

func (a *API) answer(r *request) error {
	var path string
	path, r.rawQuery = httpio.Target(r.http)
	route, err := a.router.Find(r.http, r.http.Method(), path, r.bind)
	if err != nil && serveDashboard(r.http, path) {
		return nil
	} else if err != nil {
		if own, failed := a.signIn.Serve(r.http, path); own {
			return failed
		}
		return err
	}
	r.answers = route.answers
	if route.Roles != nil {
		if err := a.authorize(r, &route.Route); err != nil {
			return err
		}
	}
	reply, err := route.handle(a, r)
	if err != nil {
		return err
	}
	r.http.SetStatusCode(route.Status)
	if own, ok := reply.(withStatus); ok {
		r.http.SetStatusCode(own.status)
		reply = own.body
	}
	if reply == nil {
		return nil
	}
	return httpio.WriteJSON(r.http, reply)
}

// authorize finds the request's key, and checks its rate, its role and its reach.
func (a *API) authorize(r *request, route *Route) (err error) {
	secret := a.secretOf(r)
	if len(secret) == 0 {
		return api.ErrUnauthorized.Errorf("send a key in the header Authorization: Bearer KEY")
	}
	if r.key, err = a.keys.Find(context.Background(), secret); err != nil {
		return err
	}
	if wait := a.keys.Throttle(r.key); wait > 0 {
		return httpio.TooOften(r.http, wait, "requests with this key")
	}
	if err := r.key.CheckRole(route.Roles); err != nil {
		return err
	}
	if r.fleet.Env != "" {
		return r.reach(r.fleet.Name)
	}
	return nil
}

func (a *API) secretOf(r *request) []byte {
	if key := httpio.Bearer(r.http); len(key) > 0 {
		return key
	}
	return a.signIn.Session(r.http)
}

func (a *API) recheck(r *request) func() error {
	return a.keys.Recheck(a.secretOf(r), r.key, r.fleet)
}

func (a *API) refuse(ctx *fasthttp.RequestCtx, err error) {
	refusal := httpio.Refusal(a.log, err)
	httpio.Refuse(ctx, statusOf(err, refusal.Code), refusal)
}

// HandleUnread answers a request that the server could not read. The cause is
// not repeated, because it may quote a header with a key in it.
func (a *API) HandleUnread(ctx *fasthttp.RequestCtx, err error) {
	httpio.Linger(ctx)
	defer func() { a.unrouted.Count(ctx.Response.StatusCode()) }()
	var small *fasthttp.ErrSmallBuffer
	switch {
	case errors.Is(err, api.ErrUnavailable):
		a.refuse(ctx, err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		// By this status, a client that has not used its connection yet knows to open another.
		a.refuse(ctx, statusError{api.ErrInvalidRequest.Errorf("the request came too slowly; send it again"), fasthttp.StatusRequestTimeout})
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		a.refuse(ctx, api.ErrTooLarge.Errorf("the body is over the limit of %d bytes", limits.Body))
	case errors.As(err, &small):
		a.refuse(ctx, api.ErrTooLarge.Errorf("the URL and headers are over the limit of %d bytes", limits.Head))
	default:
		a.refuse(ctx, api.ErrInvalidRequest.Errorf("the request is not valid HTTP/1.1"))
	}
}
