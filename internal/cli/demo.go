package cli

import (
	"fmt"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/cli/demo"
)

func demoCommand() *cobra.Command {
	var config demo.Config
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run usher with a simulated studio's servers and players",
		Long: "Run a front end, an agent that hosts a small game, and simulated game servers and players.\n\n" +
			"It needs no Redis and no container engine, and leaves nothing behind.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config.Log = newLogger(cmd.ErrOrStderr()).Level(zerolog.WarnLevel)
			// This goes to standard output and not to the log, because it shows a key.
			config.Ready = func(url, key string) { fmt.Fprintf(cmd.OutOrStdout(), demoGreeting, url, key) }
			return demo.Run(cmd.Context(), config)
		},
	}
	cmd.Flags().StringVar(&config.Listen, "listen", defaultListen, "the `HOST:PORT` to listen on")
	return cmd
}

const demoGreeting = `
usher is running a simulated studio. Open its dashboard:

  %[1]s/ui/#key=%[2]s

Or use the API and the command line from another shell:

  export USHER_KEY=%[2]s
  export USHER_URL=%[1]s

Ctrl-C stops it, and leaves nothing behind.
`

func demoGameCommand() *cobra.Command {
	return &cobra.Command{
		Use:                demo.GameCommand + " FOLDER [FLAG...]",
		Short:              "Be a game server of a running demo",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(1),
		RunE:               func(_ *cobra.Command, args []string) error { return demo.Game(args[0], args[1:]) },
	}
}
