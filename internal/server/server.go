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

	"github.com/usher-rooms/usher/internal/auth"
	"github.com/usher-rooms/usher/internal/backup"
	"github.com/usher-rooms/usher/internal/builds"
	"github.com/usher-rooms/usher/internal/certs"
	"github.com/usher-rooms/usher/internal/hathora"
	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/httpapi"
	"github.com/usher-rooms/usher/internal/httpio"
	"github.com/usher-rooms/usher/internal/metrics"
	"github.com/usher-rooms/usher/internal/pool"
	"github.com/usher-rooms/usher/internal/roomview"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/webhook"
	"github.com/usher-rooms/usher/registry"
)

// Config is what `usher serve` was asked for.
type Config struct {
	Listen   string
	RedisURL string
	// DataDir holds the builds, and the embedded store. Without it, they last until Stop.
	DataDir string
	// AdminKey is made when it is empty and the keys file has no admin either.
	AdminKey        string
	KeysFile        string
	TLSCert, TLSKey string
	// WebhookAllowPrivate lets webhooks go to addresses that are not public.
	WebhookAllowPrivate bool
	// PprofListen is where Go's profiles are served, if anywhere.
	PprofListen string
	Limits      Limits
	Hathora     hathora.Config
	Log         zerolog.Logger
	// Clock, if set, replaces Redis's clock. It is for tests.
	Clock func() time.Time
}

// Server is a front end that is running.
type Server struct {
	// URL is where a client on this machine reaches it.
	URL string
	// MadeAdminKey is the admin key, if the server had to make one.
	MadeAdminKey string
	// Failed receives the error if the listener fails.
	Failed <-chan error

	http       *fasthttp.Server
	listener   *listener
	stopPprof  func()
	bodies     *httpio.Bodies
	waits      *httpio.Waits
	streams    *httpio.Streams
	uploads    *httpio.Uploads
	registry   *registry.Registry
	webhooks   *webhook.Sender
	builds     *builds.Store
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start returns once the server takes requests.
func Start(ctx context.Context, config Config) (*Server, error) {
	tlsConfig, err := loadTLS(config)
	if err := cmp.Or(err, config.Hathora.Check(), config.Limits.check()); err != nil {
		return nil, err
	}
	config.Limits = config.Limits.withDefaults(openFileLimit(), config.Log)
	files, err := builds.Open(config.DataDir)
	if err != nil {
		return nil, err
	}
	figures := metrics.New()
	st, err := store.Open(ctx, store.Options{Observe: figures.ObserveScript, URL: config.RedisURL, DataDir: config.DataDir, Log: config.Log, Clock: config.Clock})
	if err != nil {
		return nil, err
	}
	s := &Server{builds: files, streams: httpio.NewStreams(config.Log), uploads: httpio.NewUploads(config.Log)}
	s.streams.Most, s.waits = config.Limits.Streams, httpio.NewWaits(config.Limits.waits())
	keys, err := s.openKeys(st, config)
	if err == nil {
		err = s.listen(ctx, config, tlsConfig)
	}
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}

	var running context.Context
	running, s.stop = context.WithCancel(context.Background())
	s.registry, _ = registry.Open(store.Give(ctx, st), registry.Options{})
	if config.KeysFile != "" {
		s.background.Go(func() { keys.WatchFile(running, config.KeysFile) })
	}
	s.webhooks = webhook.Start(st, s.registry, config.WebhookAllowPrivate)
	machines := pool.New(st)
	figures.Watch(st, machines, s.load(keys, config.Limits))
	hosts := hosting.New(st, machines, s.builds)
	keys.SetProcessKeys(hosts.ProcessKey)
	s.background.Go(func() { hosts.KeepPruningBuilds(running) })
	native := httpapi.New(httpapi.Parts{
		Registry: s.registry, Hosting: hosts, Pool: machines, Keys: keys, Webhooks: s.webhooks, Metrics: figures, Builds: s.builds,
		Backups: backup.New(st, hosts, s.builds), View: roomview.New(allRooms{s.registry, hosts, st}),
		Streams: s.streams, Waits: s.waits, Uploads: s.uploads, Log: config.Log,
	})
	compatible := hathora.New(config.Hathora, hathora.Parts{
		Store: st, Registry: s.registry, Hosting: hosts, Pool: machines, Keys: keys, Builds: s.builds,
		Streams: s.streams, Uploads: s.uploads, Answers: figures.Route("(hathora)"), Log: config.Log,
	})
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

func loadTLS(config Config) (*tls.Config, error) {
	if config.TLSCert == "" && config.TLSKey == "" {
		return nil, nil
	}
	if config.TLSCert == "" || config.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	tlsConfig, err := certs.Load(config.TLSCert, config.TLSKey, config.Log)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate cannot be used: %w", err)
	}
	return tlsConfig, nil
}

func (s *Server) openKeys(st *store.Store, config Config) (*auth.Keyring, error) {
	keys := auth.New(st)
	keys.SetRateLimit(config.Limits.KeyRate)
	if config.KeysFile != "" {
		if err := keys.LoadFile(config.KeysFile); err != nil {
			return nil, err
		}
	}
	const shortKey = 16
	switch {
	case config.AdminKey != "":
		if keys.SetAdminKey(config.AdminKey); len(config.AdminKey) < shortKey {
			config.Log.Warn().Msgf("the admin key has fewer than %d characters, and could be guessed", shortKey)
		}
	case !keys.FileHasAdmin():
		s.MadeAdminKey = auth.NewSecret()
		keys.SetAdminKey(s.MadeAdminKey)
	}
	return keys, nil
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
