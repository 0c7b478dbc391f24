// Package store holds the connection to Redis, every key name, and the script
// calls with their batching.
package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"github.com/rs/zerolog"
)

// callTimeout bounds a script call with its retries. A request waits for at most
// one call that fails, so it is answered within 5 s when Redis is away.
const callTimeout = 3 * time.Second

// Options says which Redis to use.
type Options struct {
	// URL is redis://, rediss:// or unix://. Empty means the embedded store.
	URL string
	// DataDir is where the embedded store keeps its data. Without it, that ends with the store.
	DataDir string
	Log     zerolog.Logger
	// Observe, if set, is told of each script call.
	Observe func(script string, took time.Duration)
	// Clock, if set, replaces Redis's clock. It is for tests.
	Clock func() time.Time
}

// Store is a connection to Redis.
type Store struct {
	client   redis.UniversalClient
	embedded *embedded
	observe  func(script string, took time.Duration)
	address  string
	log      zerolog.Logger
	clock    func() time.Time

	away        atomic.Bool
	hasReplicas atomic.Bool
	tally       Tally
	listings    listings
	signals     signals
	turns       turns

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// go-redis would log each failed dial to stderr. Each reaches usher as an error too.
type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}

var silence = sync.OnceFunc(func() { redis.SetLogger(silent{}) })

// Open connects, and refuses a Redis that is unreachable, too old, set to evict
// usher's keys, or written by a later usher.
func Open(ctx context.Context, opts Options) (*Store, error) {
	silence()
	s := &Store{log: opts.Log, clock: opts.Clock, observe: opts.Observe, address: "the embedded store"}
	options := &redis.Options{}
	var err error
	if opts.URL == "" {
		s.embedded, err = openEmbedded(opts)
		options.Dialer = s.embedded.dial
	} else if options, err = parseURL(opts.URL); err == nil {
		s.address = "Redis at " + options.Addr
	}
	if err != nil {
		return nil, err
	}
	s.client = redis.NewClient(tuned(options))

	var background context.Context
	background, s.stop = context.WithCancel(context.Background())
	if err := s.inspect(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.stopped.Go(func() { s.receiveSignals(background) })
	if s.embedded == nil {
		s.stopped.Go(func() { s.watchReplicas(background) })
	}
	return s, nil
}

// parseURL never repeats the URL in an error, since it may hold a password.
func parseURL(raw string) (*redis.Options, error) {
	const form = "the form is redis://[user:password@]host:port[/db], or rediss:// for TLS, with the password percent-encoded"
	parsed, err := url.Parse(raw)
	if err != nil || !strings.Contains(raw, "://") || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return nil, errors.New("the Redis URL cannot be read: " + form)
	}
	options, err := redis.ParseURL(raw)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL cannot be used (%w): %s", err, form)
	}
	return options, nil
}

func tuned(o *redis.Options) *redis.Options {
	o.Protocol = 2
	o.DisableIdentity = true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.ContextTimeoutEnabled = true
	o.DialerRetries = 1
	if o.DialTimeout == 0 {
		o.DialTimeout = callTimeout
	}
	if o.PoolSize == 0 {
		o.PoolSize = 32
	}
	if o.TLSConfig != nil {
		o.TLSConfig.MinVersion = tls.VersionTLS12
	}
	return o
}

// Embedded reports whether the store lives inside this process.
func (s *Store) Embedded() bool { return s.embedded != nil }

// String names the store for a message. It holds no secret.
func (s *Store) String() string { return s.address }

// Log returns the logger that the store was opened with.
func (s *Store) Log() *zerolog.Logger { return &s.log }

// Ping returns unavailable while Redis is away.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.judge("ping", s.client.Ping(ctx).Err())
}

// Client returns the connection, for tests that look at what is stored.
func (s *Store) Client() redis.UniversalClient { return s.client }

// Close ends the connection, and with it the embedded store.
func (s *Store) Close() error {
	s.stop()
	err := s.client.Close()
	s.stopped.Wait()
	if s.embedded != nil {
		err = errors.Join(err, s.embedded.close())
	}
	return err
}
