package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/server/signin"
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
	flags.StringVar(&config.RedisTLS.CertFile, "redis-tls-cert", "", "show Redis the client certificate in this PEM `FILE`; a renewed one is used for new connections")
	flags.StringVar(&config.RedisTLS.KeyFile, "redis-tls-key", "", "the PEM `FILE` with that certificate's private key")
	flags.StringVar(&config.RedisTLS.CAFile, "redis-tls-ca", "", "check Redis's certificate against the authorities in this PEM `FILE` (default: the system's)")
	flags.StringVar(&config.BlobStore, "blob-store", "", "keep builds, worlds and stopped processes' logs at this `URL`, s3://BUCKET/PREFIX, with the credentials and endpoint of the AWS_* variables (default: in --data-dir)")
	flags.StringVar(&config.DataDir, "data-dir", "", "the `FOLDER` that keeps the embedded store, builds and the admin key that usher makes; front ends on one Redis must share it, or a --blob-store (default: usher/serve-embedded, or with --redis usher/serve, in XDG_STATE_HOME or ~/.local/state)")
	flags.BoolVar(&config.Volatile, "volatile", false, "take a store that may lose everything: memory only, or with --redis one that has neither appendonly nor a replica")
	flags.StringVar(&config.AdminKey, "admin-key", "", "the admin `KEY`, of 16 bytes or more (default: one is made and kept in admin-key in the data folder, unless the keys file has one)")
	flags.StringVar(&config.KeysFile, "keys-file", "", "a `FILE` of keys that outlast the loss of Redis; see 'usher keys create'")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve TLS with the certificate chain in this PEM `FILE`; a renewed one is used within a second")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	flags.BoolVar(&config.WebhookAllowPrivate, "webhook-allow-private", false, "let webhooks go to loopback, private and link-local addresses")
	flags.IntVar(&config.Limits.Connections, "max-connections", 0, "keep at most `N` connections open; one more gets a 503 (default: 50000, or three quarters of the limit on open files)")
	flags.IntVar(&config.Limits.Streams, "max-streams", 0, "keep at most `N` streams of events, logs and build output open (default: 1000, or a quarter of the connections)")
	flags.IntVar(&config.Limits.KeyRate, "key-rate-limit", 0, "take at most `N` requests a second with one key, on each front end; more get a 429 (default: no limit)")
	flags.IntVar(&config.Limits.PublicListsPerMinute, "public-lists-per-minute", 0, "give one address at most `N` pages of public lists a minute; more get a 429 (default: 300)")
	flags.StringSliceVar(&config.TrustedProxies, "trusted-proxy", nil, "believe X-Forwarded-For and X-Forwarded-Proto from this address or `CIDR`; may be repeated")
	flags.StringVar(&config.PprofListen, "pprof-listen", "", "serve Go's profiles on this `HOST:PORT`, with no key (default: off)")
	hathoraFlags(flags, &config.Hathora)
	signInFlags(flags, &config.SignIn)
	return cmd
}

func signInFlags(flags *pflag.FlagSet, config *signin.Config) {
	flags.StringVar(&config.PublicURL, "public-url", "", "the `URL` at which browsers reach usher; sign-in needs it")
	flags.StringVar(&config.Issuer, "oidc-issuer", "", "let people sign in to the dashboard through the OpenID Connect provider with this issuer `URL`")
	flags.StringVar(&config.ClientID, "oidc-client-id", "", "usher's client `ID` at that provider")
	flags.StringVar(&config.ClientSecret, "oidc-client-secret", "", "usher's client `SECRET` at that provider; prefer the variable, which other users cannot see")
	flags.StringArrayVar(&config.Groups, "oidc-group", nil, "give a group a role, as the `RULE` GROUP=ROLE, GROUP=ROLE:ENV or GROUP=ROLE:ENV/FLEET; may be repeated, or have one in each line, and the first that fits counts")
	flags.StringVar(&config.GroupsClaim, "oidc-groups-claim", "groups", "the `CLAIM` that has a person's groups")
	flags.StringSliceVar(&config.Scopes, "oidc-scope", nil, "ask for this `SCOPE` too, beside openid, profile, email, and groups where it is offered; may be repeated")
	flags.DurationVar(&config.SessionLasts, "oidc-session", signin.DefaultSessionLasts, "a person stays signed in for this `DURATION`")
}

func hathoraFlags(flags *pflag.FlagSet, config *hathora.Config) {
	flags.StringVar(&config.Env, "hathora-env", "", "serve Hathora's API, with its apps as fleets of this `ENV`")
	flags.StringVar(&config.URL, "hathora-url", "", "the `URL` that Hathora's SDK is given, for links to upload builds; set it when a proxy changes the host or adds a path (default: from each request)")
	flags.StringSliceVar(&config.Regions, "hathora-region", nil, "serve this `REGION` beside Hathora's 14, if all your SDKs accept it; may be repeated")
	flags.IntVar(&config.LoginsPerMinute, "hathora-logins-per-minute", 60, "take at most `N` logins a minute from one address; 0 for no limit")
	flags.IntVar(&config.LobbiesPerMinute, "hathora-lobbies-per-minute", 10, "take at most `N` new lobbies a minute from one address, and from one player; 0 for no limit")
	flags.IntVar(&config.GuessesPerMinute, "hathora-guesses-per-minute", 30, "let one address look up `N` lobbies a minute that do not exist, and then none at all; 0 for no limit")
	flags.IntVar(&config.LobbiesPerAddress, "hathora-lobbies-per-address", 20, "let one address have `N` live lobbies in an app; 0 for no limit")
	flags.IntVar(&config.PublicLobbies, "hathora-public-lobbies", 500, "let an app have `N` live public lobbies; 0 for no limit")
	flags.IntVar(&config.MaxProcesses, "hathora-max-processes", 1000, "give deployments made through Hathora's API a max_processes of `N`")
}

func serve(ctx context.Context, config server.Config, stdout io.Writer) error {
	go paceCollector(ctx)
	s, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	sayWhatIsKept(config)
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

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// newLogger writes for people on a terminal, and JSON lines elsewhere.
func newLogger(out io.Writer) zerolog.Logger {
	if isTerminal(out) {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(zerolog.SyncWriter(out)).With().Timestamp().Logger()
}
