package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/hathora"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/statedir"
	"github.com/usher-rooms/usher/internal/store"
)

const shutdownGrace = 10 * time.Second

func serveCommand() *cobra.Command {
	var config server.Config
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a front end",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config.Log = newLogger(cmd.ErrOrStderr())
			config.AdminKey = strings.TrimSpace(config.AdminKey)
			if err := chooseDataDir(&config); err != nil {
				return err
			}
			return serve(cmd.Context(), config, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Listen, "listen", defaultListen, "the `HOST:PORT` to listen on; :8470 is every address")
	flags.StringVar(&config.RedisURL, "redis", "", "the `URL` of Redis: redis://[user:password@]host:port[/db], or rediss:// for TLS; a Cluster is detected, and ?master_name=NAME means Sentinel (default: embedded)")
	flags.StringVar(&config.DataDir, "data-dir", "", "the `FOLDER` that keeps the embedded store and builds; front ends on one Redis must share it (default: nothing is kept, or with --redis ~/.local/state/usher/serve)")
	flags.StringVar(&config.AdminKey, "admin-key", "", "the admin `KEY` (default: one is made and shown, unless the keys file has one)")
	flags.StringVar(&config.KeysFile, "keys-file", "", "a `FILE` of keys that outlast the loss of Redis; see 'usher keys create'")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve TLS with the certificate chain in this PEM `FILE`; a renewed one is used within a second")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	flags.BoolVar(&config.WebhookAllowPrivate, "webhook-allow-private", false, "let webhooks go to loopback, private and link-local addresses")
	flags.IntVar(&config.Limits.Connections, "max-connections", 0, "keep at most `N` connections open; one more gets a 503 (default: 50000, or three quarters of the limit on open files)")
	flags.IntVar(&config.Limits.Streams, "max-streams", 0, "keep at most `N` streams of events, logs and build output open (default: 1000, or a quarter of the connections)")
	flags.IntVar(&config.Limits.KeyRate, "key-rate-limit", 0, "take at most `N` requests a second with one key, on each front end; more get a 429 (default: no limit)")
	flags.StringVar(&config.PprofListen, "pprof-listen", "", "serve Go's profiles on this `HOST:PORT`, with no key (default: off)")
	hathoraFlags(flags, &config.Hathora)
	return cmd
}

func hathoraFlags(flags *pflag.FlagSet, config *hathora.Config) {
	flags.StringVar(&config.Env, "hathora-env", "", "serve Hathora's API, with its apps as fleets of this `ENV`")
	flags.StringVar(&config.URL, "hathora-url", "", "the `URL` that Hathora's SDK is given, for links to upload builds; set it when a proxy changes the host or adds a path (default: from each request)")
	flags.StringSliceVar(&config.TrustedProxies, "trusted-proxy", nil, "believe X-Forwarded-For and X-Forwarded-Proto from this address or `CIDR`; may be repeated")
	flags.IntVar(&config.LoginsPerMinute, "hathora-logins-per-minute", 60, "take at most `N` logins a minute from one address; 0 for no limit")
	flags.IntVar(&config.LobbiesPerMinute, "hathora-lobbies-per-minute", 10, "take at most `N` new lobbies a minute from one address, and from one player; 0 for no limit")
	flags.IntVar(&config.LobbiesPerAddress, "hathora-lobbies-per-address", 20, "let one address have `N` live lobbies in an app; 0 for no limit")
	flags.IntVar(&config.PublicLobbies, "hathora-public-lobbies", 500, "let an app have `N` live public lobbies; 0 for no limit")
	flags.IntVar(&config.MaxProcesses, "hathora-max-processes", 1000, "give deployments made through Hathora's API a max_processes of `N`")
}

// chooseDataDir keeps builds for as long as the store keeps the deployments that name them.
func chooseDataDir(config *server.Config) error {
	if config.DataDir != "" {
		if err := os.MkdirAll(config.DataDir, 0o755); err != nil {
			return fmt.Errorf("--data-dir cannot be used: %w", err)
		}
		return nil
	}
	if config.RedisURL == "" {
		return nil
	}
	var err error
	if config.DataDir, err = statedir.Of("serve"); err != nil {
		config.Log.Warn().Msg("this user has no home folder, so builds are lost when usher stops; set --data-dir to keep them")
	}
	return nil
}

func serve(ctx context.Context, config server.Config, stdout io.Writer) error {
	go paceCollector(ctx)
	s, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	sayWhatIsKept(config, s.MadeAdminKey != "")
	if s.MadeAdminKey != "" {
		greet(stdout, s)
	}
	select {
	case <-ctx.Done():
	case err = <-s.Failed:
	}
	config.Log.Info().Msg("usher is stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if stopErr := s.Stop(grace); !errors.Is(stopErr, context.DeadlineExceeded) {
		err = errors.Join(err, stopErr)
	}
	return err
}

func sayWhatIsKept(config server.Config, madeAdminKey bool) {
	const limit = "the embedded store suits a laptop or a small game, up to about 2,000 rooms (use --redis for more), and "
	switch {
	case config.RedisURL != "":
		if store.HasEmbeddedData(config.DataDir) {
			config.Log.Warn().Msgf("%s has an embedded store's data, which is not used with --redis; to move it, serve it without --redis and run 'usher export', then 'usher import' here", config.DataDir)
		}
	case config.DataDir == "":
		config.Log.Warn().Msg(limit + "keeps nothing when usher stops; set --data-dir to keep its data")
	default:
		config.Log.Info().Msg(limit + "keeps its data in " + config.DataDir)
		if madeAdminKey {
			config.Log.Warn().Msg("the admin key that usher made is not kept in --data-dir, and the next start makes another; set USHER_ADMIN_KEY, or run 'usher keys create'")
		}
	}
}

// greet goes to standard output and not to the log, because it shows a key.
func greet(out io.Writer, s *server.Server) {
	fmt.Fprintf(out, `
Admin key: %[2]s
It lasts until usher stops. To keep one, set USHER_ADMIN_KEY.

The dashboard, signed in: %[1]s/ui/#key=%[2]s

Beat a room, and find it:

  export USHER_KEY=%[2]s
  curl -H 'Authorization: Bearer %[2]s' %[1]s/v1/envs/dev/fleets/arena/heartbeat -d '{"instance":"my-server","rooms":[{"name":"match-1","capacity":8}]}'
  curl -H 'Authorization: Bearer %[2]s' %[1]s/v1/envs/dev/fleets/arena/free-rooms

`, s.URL, s.MadeAdminKey)
}

// newLogger writes for people on a terminal, and JSON lines elsewhere.
func newLogger(out io.Writer) zerolog.Logger {
	if file, ok := out.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(zerolog.SyncWriter(out)).With().Timestamp().Logger()
}
