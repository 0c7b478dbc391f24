// Package store holds the connection to Redis, every key name, and the script
// calls with their batching.
package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"
	"golang.org/x/time/rate"
)

// callTimeout bounds a script call with its retries. A request waits for at most
// one call that fails, so it is answered within 5 s when Redis is away.
const callTimeout = 3 * time.Second

// Options says which Redis to use.
type Options struct {
	// URL is redis://, rediss:// or unix://: one server, a node of a Cluster, or with
	// ?master_name= a sentinel. Empty means the embedded store.
	URL string
	// TLS, if set, has the certificates for a rediss:// URL.
	TLS *tls.Config
	// Volatile takes a Redis that may lose answered writes. VolatileName is what messages call it, if not --volatile.
	Volatile     bool
	VolatileName string
	// DataDir is where the embedded store keeps its data. Without it, that ends with the store.
	DataDir string
	Log     zerolog.Logger
	// Observe, if set, is told of each script call.
	Observe func(script string, took time.Duration)
	// Clock, if set, replaces Redis's clock. It is for tests.
	Clock func() time.Time
}

// Store is a connection to Redis, on someone's behalf.
type Store struct {
	*connection
	Caller Caller
}

// As returns the same store on another's behalf.
func (s *Store) As(caller Caller) *Store { return &Store{s.connection, caller} }

type connection struct {
	// client is the embedded store's.
	client   *redis.Client
	embedded *embedded
	observe  func(script string, took time.Duration)
	address  string
	log      zerolog.Logger
	clock    func() time.Time

	volatile     bool
	volatileName string

	target    *target
	clustered bool
	masters   masters
	discovery discovery
	opened    atomic.Bool
	refusals  rate.Sometimes
	listings  listings
	signals   signals
	limiter   callLimiter
	counters  Counters

	background context.Context
	stop       context.CancelFunc
	stopped    sync.WaitGroup
}

// go-redis would log each failed dial to stderr. Each reaches usher as an error too.
type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}

// SilenceDriver turns off go-redis's own log, which is one for the whole program. It must come before any connection.
func SilenceDriver() { redis.SetLogger(silent{}) }

// Open connects, and refuses a Redis that is unreachable, too old, set up so that it can lose
// usher's data, or written by a later usher.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s := &Store{&connection{log: opts.Log, clock: opts.Clock, observe: opts.Observe, address: "the embedded store"}, Caller{Actor: "usher"}}
	s.refusals.Interval = time.Minute
	s.volatile, s.volatileName = opts.Volatile, cmp.Or(opts.VolatileName, "--volatile")
	var err error
	switch {
	case opts.URL != "":
		s.target, err = parseURL(opts.URL, opts.TLS)
	case opts.TLS != nil:
		err = errNoTLS
	default:
		s.embedded, err = openEmbedded(opts)
	}
	if err != nil {
		return nil, err
	}
	s.background, s.stop = context.WithCancel(context.Background())
	if s.embedded == nil {
		err = s.connect(ctx)
	} else {
		s.client = redis.NewClient(tuned(&redis.Options{Dialer: s.embedded.dial}))
		s.setMasters(slotRange{})
	}
	if err == nil {
		err = s.inspect(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.opened.Store(true)
	s.stopped.Go(s.receiveSignals)
	return s, nil
}

// Embedded reports whether the store lives inside this process.
func (s *Store) Embedded() bool { return s.embedded != nil }

// String names the store for a message. It holds no secret.
func (s *Store) String() string { return s.address }

// Log returns the logger that the store was opened with.
func (s *Store) Log() *zerolog.Logger { return &s.log }

// Client returns a connection that reaches every key, for tests that look at what is stored.
// On a Cluster, a command without a key may go to only one master.
func (s *Store) Client() redis.UniversalClient {
	if !s.clustered {
		return s.Clients()[0]
	}
	return s.masters.cluster
}

// Clients returns the connection to each master, for tests that watch or disturb the store's calls.
func (s *Store) Clients() (clients []*redis.Client) {
	for _, m := range s.masters.all() {
		clients = append(clients, m.client)
	}
	return clients
}

// Close ends the connections, and with them the embedded store.
func (s *Store) Close() (err error) {
	s.masters.mu.Lock()
	s.stop()
	s.masters.mu.Unlock()
	for _, client := range s.Clients() {
		_ = client.Close() // it may have been closed as its master retired
	}
	s.stopped.Wait()
	if s.embedded != nil {
		err = errors.Join(err, s.embedded.close())
	}
	return err
}
