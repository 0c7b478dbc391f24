// Package signin lets people into the dashboard through OpenID Connect. A sign-in under way lies in the
// browser's cookies and a session in the store, so any front end can take any step.
package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/server/throttle"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	statusPath   = "/ui/sign-in"
	startPath    = statusPath + "/start"
	callbackPath = statusPath + "/callback"
	attemptLasts = 10 * time.Minute
	// Each step calls the provider. A studio's staff may share one address.
	stepsPerMinute = 120
)

// SignIn answers the dashboard's requests below /ui/sign-in.
type SignIn struct {
	Config
	rules       []rule
	keys        *auth.Keyring
	proxies     httpio.Proxies
	log         zerolog.Logger
	steps       *throttle.Limiter[netip.Addr]
	discoveries singleflight.Group
}

// New takes a config that was checked.
func New(c Config, keys *auth.Keyring, proxies httpio.Proxies, log zerolog.Logger) *SignIn {
	c.PublicURL = strings.TrimSuffix(strings.TrimRight(c.PublicURL, "/"), "/ui")
	c.GroupsClaim, c.SessionLasts = cmp.Or(c.GroupsClaim, "groups"), cmp.Or(c.SessionLasts, DefaultSessionLasts)
	s := &SignIn{Config: c, keys: keys, proxies: proxies, log: log, steps: throttle.New[netip.Addr](stepsPerMinute, time.Minute)}
	s.rules, _ = c.rules() // Check has read them
	var grants []string
	for _, r := range s.rules {
		grants = append(grants, c.grant(r))
	}
	keys.SetGrants(grants)
	return s
}

// Serve reports whether a request was one of its own.
func (s *SignIn) Serve(ctx *fasthttp.RequestCtx, path string) (own bool, err error) {
	switch {
	case path == statusPath && ctx.IsGet():
		err = s.tellStatus(ctx)
	case path == statusPath && ctx.IsDelete():
		err = s.signOut(ctx)
	case path == startPath && ctx.IsGet() && s.Issuer != "":
		s.step(ctx, s.start)
	case path == callbackPath && ctx.IsGet() && s.Issuer != "":
		s.step(ctx, s.finish)
	default:
		return false, nil
	}
	ctx.Response.Header.Set("Cache-Control", "no-store")
	return true, err
}

// step sends the browser on, or back to the dashboard, which then asks what went wrong.
func (s *SignIn) step(ctx *fasthttp.RequestCtx, take func(*fasthttp.RequestCtx) (next string, err error)) {
	next, err := "", errors.New("there were too many sign-ins from this address; try again in a minute")
	if s.steps.Take(s.proxies.Source(ctx)) == 0 {
		if next, err = take(ctx); err != nil {
			s.log.Warn().Str("cause", err.Error()).Msg("a sign-in failed")
		}
	}
	if err != nil {
		const longest = 600
		next = "../"
		s.keep(ctx, "problem", err.Error()[:min(len(err.Error()), longest)], time.Minute)
	}
	ctx.Response.Header.Set("Location", next)
	ctx.Response.Header.Set("Referrer-Policy", "no-referrer")
	ctx.SetStatusCode(http.StatusSeeOther)
}

// attempt is a sign-in under way. Route is the dashboard's page to go back to.
type attempt struct{ Nonce, Verifier, Route string }

var (
	isRoute = regexp.MustCompile(`^(#/[!-~]*)?$`)
	isState = regexp.MustCompile(`^[A-Z2-7]{26}$`)
)

func (s *SignIn) start(ctx *fasthttp.RequestCtx) (string, error) {
	const longestRoute = 1000
	begun, state := attempt{rand.Text(), oauth2.GenerateVerifier(), string(ctx.QueryArgs().Peek("to"))}, rand.Text()
	if !isRoute.MatchString(begun.Route) {
		return "", errors.New("the link would redirect to something that is no page of the dashboard")
	} else if len(begun.Route) > longestRoute {
		begun.Route = ""
	}
	p, err := s.discover()
	if err != nil {
		return "", err
	}
	s.keep(ctx, state, begun, attemptLasts)
	return p.client.AuthCodeURL(state, oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier)), nil
}

func (s *SignIn) finish(ctx *fasthttp.RequestCtx) (string, error) {
	get := func(name string) string { return string(ctx.QueryArgs().Peek(name)) }
	var begun attempt
	if !isState.MatchString(get("state")) || !s.recall(ctx, get("state"), &begun) || !isRoute.MatchString(begun.Route) {
		return "", fmt.Errorf("its state is not that of a sign-in which this browser began at %s in the last %v minutes; try again", s.PublicURL, attemptLasts.Minutes())
	}
	s.keep(ctx, get("state"), nil, 0)
	if issuer := cmp.Or(get("iss"), s.Issuer); issuer != s.Issuer {
		return "", fmt.Errorf("the answer is from the issuer %s, and not from %s", limits.Quote(issuer), s.Issuer)
	} else if get("error") != "" {
		return "", fmt.Errorf("the provider says %s: %s", get("error"), get("error_description"))
	}
	who, err := s.identify(get("code"), begun)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(s.rules, func(r rule) bool { return slices.Contains(who.groups, r.group) })
	if at < 0 {
		return "", fmt.Errorf("%s is in no group that has a role here; the provider's claim %q has %q", who.name, s.GroupsClaim, who.groups)
	}
	r, ends := s.rules[at], api.Time{Time: time.Now().Add(s.SessionLasts)}
	secret, err := s.keys.StartSession(context.Background(), api.KeyRequest{Name: who.name, Role: r.role, Env: r.env, Fleet: r.fleet, ExpiresAt: &ends},
		s.grant(r), fmt.Sprintf("subject %q of the group %q", who.subject, r.group))
	if err != nil {
		return "", errors.New(httpio.Refusal(s.log, err).Message)
	}
	s.keep(ctx, "session", secret, s.SessionLasts)
	return s.PublicURL + "/ui/" + begun.Route, nil
}

func (s *SignIn) tellStatus(ctx *fasthttp.RequestCtx) error {
	var status struct {
		// Start is where a sign-in begins, if there is a provider.
		Start      string `json:"start,omitempty"`
		HasSession bool   `json:"has_session"`
		Problem    string `json:"problem,omitempty"`
	}
	if status.HasSession = len(s.Session(ctx)) > 0; s.Issuer != "" {
		status.Start = s.PublicURL + startPath
	}
	if s.recall(ctx, "problem", &status.Problem) {
		s.keep(ctx, "problem", nil, 0)
	}
	return httpio.WriteJSON(ctx, status)
}

// signOut keeps the cookie if the store cannot be told, so that it can be tried again.
func (s *SignIn) signOut(ctx *fasthttp.RequestCtx) error {
	if secret := s.Session(ctx); len(secret) > 0 {
		key, err := s.keys.Find(context.Background(), secret)
		if err == nil && key.Source == "session" {
			err = s.keys.Revoke(context.Background(), key, key.ID)
		}
		if err != nil && !errors.Is(err, api.ErrUnauthorized) && !errors.Is(err, api.ErrNotFound) {
			return err
		}
		s.keep(ctx, "session", nil, 0)
	}
	ctx.SetStatusCode(http.StatusNoContent)
	return nil
}
