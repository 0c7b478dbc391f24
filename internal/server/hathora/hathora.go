// Package hathora serves Hathora's API, as a translation onto the registry and hosting. An app is
// a fleet of one environment, and a developer token is a usher key.
package hathora

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/server/metrics"
	"github.com/usher-rooms/usher/internal/server/throttle"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Config is what `usher serve` was asked for. A limit of 0 is none.
type Config struct {
	// Env holds the apps. Without it, nothing is served.
	Env string
	// URL is the base of the links that replies carry. Without it, that is the request's.
	URL                               string
	LoginsPerMinute, LobbiesPerMinute int
	LobbiesPerAddress, PublicLobbies  int
	// GuessesPerMinute counts the lookups of lobbies that find none.
	GuessesPerMinute int
	// Regions are served beside Hathora's own.
	Regions []string
	// MaxProcesses is that of the deployments made here. With 0, it is hosting's default.
	MaxProcesses int
}

// Check names the flag that cannot be used.
func (c *Config) Check() error {
	flag := func(name string, err error) error {
		if err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
		return nil
	}
	count := func(name string, n int) error { return flag(name, limits.CheckRange(int64(n), 0, math.MaxInt32)) }
	var urlErr error
	if u, err := url.Parse(c.URL); c.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "") {
		urlErr = errors.New("must be http:// or https://, a host, and perhaps a path")
	}
	var regionErr error
	for _, name := range c.Regions {
		regionErr = cmp.Or(regionErr, limits.CheckName(name))
	}
	return cmp.Or(
		flag("hathora-env", limits.Optional(limits.CheckName, c.Env)), flag("hathora-url", urlErr),
		count("hathora-logins-per-minute", c.LoginsPerMinute), count("hathora-lobbies-per-minute", c.LobbiesPerMinute),
		count("hathora-lobbies-per-address", c.LobbiesPerAddress), count("hathora-public-lobbies", c.PublicLobbies),
		count("hathora-max-processes", c.MaxProcesses), count("hathora-guesses-per-minute", c.GuessesPerMinute), flag("hathora-region", regionErr),
	)
}

// Parts are what an API answers from.
type Parts struct {
	Answers  *metrics.Answers
	Store    *store.Store
	Registry *rooms.Registry
	Hosting  *hosting.Hosting
	Pool     *pool.Pool
	Keys     *auth.Keyring
	Builds   *builds.Store
	Streams  *httpio.Streams
	Uploads  *httpio.Uploads
	Proxies  httpio.Proxies
	Log      zerolog.Logger
}

// API answers requests.
type API struct {
	Parts
	config  Config
	router  httpio.Router[route]
	apps    *appCache
	regions regions

	logins, lobbiesBySource, guesses *throttle.Limiter[netip.Addr]
	lobbiesByPlayer                  *throttle.Limiter[string]
}

// New returns an API for a config that has passed [Config.Check].
func New(config Config, parts Parts) *API {
	config.URL = strings.TrimSuffix(config.URL, "/")
	a := &API{
		Parts: parts, config: config, apps: newAppCache(parts.Hosting), regions: slices.Concat(hathorasRegions, config.Regions),
		guesses:         throttle.New[netip.Addr](config.GuessesPerMinute, time.Minute),
		logins:          throttle.New[netip.Addr](config.LoginsPerMinute, time.Minute),
		lobbiesBySource: throttle.New[netip.Addr](config.LobbiesPerMinute, time.Minute),
		lobbiesByPlayer: throttle.New[string](config.LobbiesPerMinute, time.Minute),
	}
	for _, route := range routes() {
		a.router.Add(route.method, route.path, route)
	}
	return a
}

// namespaces has the first segment of each route.
var namespaces = func() map[string]bool {
	all := map[string]bool{}
	for _, route := range routes() {
		all[strings.Split(route.path, "/")[1]] = true
	}
	return all
}()

// Owns reports whether a request is for Hathora's API.
func Owns(ctx *fasthttp.RequestCtx) bool {
	if bytes.HasPrefix(ctx.Request.Header.RequestURI(), []byte("/v1/")) {
		return false
	}
	path, _ := httpio.Target(ctx)
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	// Hathora has routes below /metrics, and usher has that one.
	return namespaces[first] && path != "/metrics"
}

// Handle answers one request.
func (a *API) Handle(ctx *fasthttp.RequestCtx) {
	defer func() {
		if cause := recover(); cause != nil {
			a.refuse(ctx, httpio.LogPanic(a.Log, cause))
		}
		a.Answers.Count(ctx.Response.StatusCode())
	}()
	if err := a.answer(&request{parts: &a.Parts, http: ctx}); err != nil {
		a.refuse(ctx, err)
	}
}

func (a *API) answer(r *request) error {
	if a.config.Env == "" {
		return api.ErrNotFound.Errorf("this usher does not serve Hathora's API; start it with --hathora-env ENV")
	}
	path, query := httpio.Target(r.http)
	method, preflight := httpio.CORSMethod(r.http)
	route, err := a.router.Find(r.http, method, path, r.bind)
	if route != nil && route.access.forPlayers() {
		httpio.AllowAnyOrigin(r.http, route.method, preflight)
		if preflight {
			return nil
		}
	} else if route != nil && preflight {
		return api.ErrMethodNotAllowed.Errorf("this route is for backends, and takes no request from a page on another origin")
	}
	if err != nil {
		return err
	}
	if query != "" {
		if r.query, err = httpio.ParseQuery(query); err != nil {
			return err
		}
	}
	if err := a.authorize(r, route.access); err != nil {
		return err
	}
	r.http.SetStatusCode(route.status)
	reply, err := route.handle(a, r)
	if err != nil || reply == nil {
		return err
	}
	return httpio.WriteJSON(r.http, reply)
}
