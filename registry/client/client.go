// Package client calls usher's HTTP API.
//
// # Errors
//
// Every error of a call holds an [*api.Error], so errors.Is(err, api.ErrNoRoom)
// works. A call that got no answer is [api.ErrUnavailable] and also keeps its
// cause, such as [context.DeadlineExceeded]. Its outcome is unknown.
//
// # Retries
//
// A call is tried up to four times, with backoff and as Retry-After asks. Reads
// and [Client.UpdateFleet], [Client.Activate] and [Client.StopProcess] can be
// repeated as they are. Calls that create or redeem carry one Idempotency-Key
// through all attempts. Other deletes, drains and suspensions are repeated only
// when the request surely had no effect, because by then the name may belong to
// the next match. A beat is never repeated, nor a call that got [api.ErrNoCapacity].
package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Options says which usher a [Client] calls.
type Options struct {
	// URL is that of a front end, such as http://127.0.0.1:8470.
	URL string
	Key string
	// Env is the environment. It is "dev" when empty.
	Env string
	// HTTPClient replaces the default, which gives each attempt 10 seconds.
	// Redirects are never followed. Its Timeout does not apply to [Client.Events],
	// [Client.Logs] and [Client.UploadBuild], nor to the waits of [Client.Connection] and [Client.Commands].
	HTTPClient *http.Client
}

// Client calls one environment of usher. It is safe for concurrent use.
type Client struct {
	url, key, env string
	calls, stream http.Client
	// wait and maxSilence are fields so that tests need not spend the time.
	wait       func(context.Context, time.Duration) error
	maxSilence time.Duration
}

// New checks the options. It makes no request.
func New(options Options) (*Client, error) {
	// Neither value is quoted, since each may hold a secret.
	base, err := url.Parse(options.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || strings.ContainsAny(options.URL, "?#") {
		return nil, errors.New("the URL must be http[s]://HOST[:PORT][/PATH]")
	}
	key := strings.TrimSpace(options.Key)
	if !fitsHeader(key) {
		return nil, errors.New("the key holds a control character")
	}
	c := &Client{
		url: strings.TrimRight(base.String(), "/"), key: key, env: cmp.Or(options.Env, "dev"),
		calls: http.Client{Transport: transport, Timeout: 10 * time.Second},
		wait:  sleep, maxSilence: time.Minute,
	}
	if options.HTTPClient != nil {
		c.calls = *options.HTTPClient
	}
	// Following a redirect turns a DELETE into a GET, whose success would be taken for its own.
	c.calls.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.stream = c.calls
	c.stream.Timeout = 0
	return c, nil
}

// transport keeps enough connections for a busy matchmaker; net/http keeps two for a host.
var transport = &http.Transport{
	Proxy:                 http.ProxyFromEnvironment,
	MaxIdleConnsPerHost:   256,
	IdleConnTimeout:       time.Minute,
	TLSHandshakeTimeout:   10 * time.Second,
	ExpectContinueTimeout: time.Second,
}

func fitsHeader(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// Health reports whether the front end answers. It is not retried.
func (c *Client) Health(ctx context.Context) error {
	return c.do(ctx, request{method: "GET", path: path{"healthz"}, retry: never}, nil)
}

// Ready reports whether the front end can reach its store. It is not retried.
func (c *Client) Ready(ctx context.Context) error {
	return c.do(ctx, request{method: "GET", path: path{"readyz"}, retry: never}, nil)
}
