// Package server wires a front end together: store, registry, hosting, keys, webhooks and HTTP.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/rooms/roomview"
	"github.com/usher-rooms/usher/internal/server/backup"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/server/httpapi"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/server/metrics"
	"github.com/usher-rooms/usher/internal/server/signin"
	"github.com/usher-rooms/usher/internal/server/webhook"
	"github.com/usher-rooms/usher/internal/store"
)

// Only usher's own program has this package, so the log of go-redis is nobody else's.
func init() { store.SilenceDriver() }

// Config is what `usher serve` was asked for.
type Config struct {
	Listen   string
	RedisURL string
	RedisTLS RedisTLS
	// Volatile takes a Redis that may lose everything.
	Volatile bool
	// DataDir holds the builds, the embedded store and an admin key that was made. Without it, they last until Stop.
	DataDir string
	// BlobStore is an s3:// URL that takes the builds in place of DataDir.
	BlobStore string
	// AdminKey is made when it is empty and the keys file has no admin either.
	AdminKey        string
	KeysFile        string
	TLSCert, TLSKey string
	// WebhookAllowPrivate lets webhooks go to addresses that are not public.
	WebhookAllowPrivate bool
	// TrustedProxies are the addresses and networks whose X-Forwarded headers are believed.
	TrustedProxies []string
	// PprofListen is where Go's profiles are served, if anywhere.
	PprofListen string
	Limits      Limits
	Hathora     hathora.Config
	SignIn      signin.Config
	Log         zerolog.Logger
	// Clock, if set, replaces Redis's clock. It is for tests.
	Clock func() time.Time
}

// Server is a front end that is running.
type Server struct {
	// URL is where a client on this machine reaches it.
	URL string
	// MadeAdminKey is the admin key, if none was given. AdminKeyIsNew says that this start made it.
	MadeAdminKey  string
	AdminKeyIsNew bool
	// AdminKeyFile is where that key is kept, if anywhere.
	AdminKeyFile string
	// Loopback says that only this machine can connect.
	Loopback bool
	// Failed receives the error if the listener fails.
	Failed <-chan error

	http       *fasthttp.Server
	listener   *listener
	stopPprof  func()
	bodies     *httpio.Bodies
	waits      *httpio.Waits
	streams    *httpio.Streams
	uploads    *httpio.Uploads
	registry   *rooms.Registry
	webhooks   *webhook.Sender
	builds     *builds.Store
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start returns once the server takes requests.
func Start(ctx context.Context, config Config) (*Server, error) {
	tlsConfig, err := loadTLS(config)
	redisTLS, redisErr := config.RedisTLS.load(config.Log)
	if err := cmp.Or(err, redisErr, checkAdminKey("--admin-key", config.AdminKey), config.Hathora.Check(), config.SignIn.Check(), config.Limits.check()); err != nil {
		return nil, err
	}
	proxies, err := httpio.ParseProxies(config.TrustedProxies)
	if err != nil {
		return nil, fmt.Errorf("--trusted-proxy: %w", err)
	}
	config.Limits = config.Limits.withDefaults(openFileLimit(), config.Log)
	files, err := builds.Open(config.DataDir)
	if err == nil && config.BlobStore != "" {
		err = files.UseBucket(ctx, config.BlobStore, config.Log)
	}
	if err != nil {
		return nil, err
	}
	figures := metrics.New()
	st, err := store.Open(ctx, store.Options{
		URL: config.RedisURL, TLS: redisTLS, Volatile: config.Volatile, DataDir: config.DataDir, Log: config.Log, Clock: config.Clock, Observe: figures.ObserveScript,
	})
	if errors.Is(err, store.ErrTLS) {
		return nil, fmt.Errorf("%w; a client certificate goes in --redis-tls-cert and --redis-tls-key, and a private authority in --redis-tls-ca", err)
	} else if err != nil {
		return nil, err
	}
	s := &Server{builds: files, streams: httpio.NewStreams(config.Log), uploads: httpio.NewUploads(config.Log)}
	s.streams.Most, s.waits = config.Limits.Streams, httpio.NewWaits(config.Limits.waits())
	if err := s.listen(ctx, config, tlsConfig); err != nil {
		return nil, errors.Join(err, st.Close())
	}
	// This comes last, so that a key is made only by a start that can show it.
	keys, err := s.openKeys(st, config)
	if err != nil {
		s.stopPprof()
		return nil, errors.Join(err, s.listener.Close(), st.Close())
	}

	var running context.Context
	running, s.stop = context.WithCancel(context.Background())
	s.registry = rooms.New(st)
	if tlsConfig != nil {
		takeTurns(tlsConfig, s.registry.ExcuseSilence)
	}
	if config.KeysFile != "" {
		s.background.Go(func() { keys.WatchFile(running, config.KeysFile) })
	}
	s.background.Go(func() { keys.KeepRecordingUses(running) })
	s.webhooks = webhook.Start(st, s.registry, config.WebhookAllowPrivate)
	machines := pool.New(st)
	figures.Watch(st, machines, s.load(keys, config.Limits))
	hosts := hosting.New(st, machines, s.builds)
	keys.SetProcessKeys(hosts.ProcessKey)
	if !st.Embedded() {
		keepAnnouncing := hosts.GuardFolder()
		s.background.Go(func() { keepAnnouncing(running) })
	}
	// Redis does not know which builds an embedded store's deployments need.
	if st.Embedded() || !store.HasEmbeddedData(config.DataDir) {
		s.background.Go(func() { hosts.KeepPruningBuilds(running) })
	}
	native := httpapi.New(httpapi.Parts{
		Registry: s.registry, Hosting: hosts, Pool: machines, Keys: keys, Webhooks: s.webhooks, Metrics: figures, Builds: s.builds,
		SignIn:  signin.New(config.SignIn, keys, proxies, config.Log),
		Backups: backup.New(st, hosts, s.builds), View: roomview.New(allRooms{s.registry, hosts, st}),
		Streams: s.streams, Waits: s.waits, Uploads: s.uploads, Proxies: proxies, PublicListsPerMinute: config.Limits.PublicListsPerMinute, Log: config.Log,
	})
	compatible := hathora.New(config.Hathora, hathora.Parts{
		Store: st, Registry: s.registry, Hosting: hosts, Pool: machines, Keys: keys, Builds: s.builds,
		Streams: s.streams, Uploads: s.uploads, Proxies: proxies, Answers: figures.Route("(hathora)"), Log: config.Log,
	})
	s.background.Go(func() { s.listener.watchWork(running) })
	s.setUpHTTP(native, compatible, config.Limits)
	failed := make(chan error, 1)
	s.Failed = failed
	s.background.Go(func() {
		if err := s.http.Serve(s.listener); err != nil {
			failed <- err
		}
	})
	config.Log.Info().Str("url", s.URL).Msgf("usher is serving from %s", st)
	return s, nil
}

func (s *Server) listen(ctx context.Context, config Config, tlsConfig *tls.Config) error {
	tcp, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("%w; --listen takes another HOST:PORT", err)
	}
	if s.stopPprof, err = servePprof(ctx, config); err != nil {
		return errors.Join(err, tcp.Close())
	}
	bound := tcp.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	s.Loopback = bound.IP.IsLoopback()
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	s.listener, s.URL = &listener{Listener: tcp, tls: tlsConfig, most: config.Limits.Connections, spare: config.Limits.spare}, "http://"
	if tlsConfig != nil {
		s.URL = "https://"
	}
	s.URL += net.JoinHostPort(host, strconv.Itoa(bound.Port))
	return nil
}

// Stop takes no new requests, answers those under way until ctx ends, and closes the store.
func (s *Server) Stop(ctx context.Context) error {
	defer s.stopPprof()
	s.stop()
	s.streams.End()
	// Another front end can take the webhooks over while this one still answers.
	s.background.Go(s.webhooks.Stop)
	err := s.http.ShutdownWithContext(ctx)
	// Serve may not have begun, in which case Shutdown knew nothing of the listener.
	_ = s.listener.Close()
	s.uploads.End(ctx)
	s.background.Wait()
	if errors.Is(err, net.ErrClosed) {
		err = nil
	}
	return errors.Join(err, s.registry.Close(), s.builds.Close())
}
