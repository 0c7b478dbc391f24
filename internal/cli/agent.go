package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"unsafe"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/registry/api"
)

func agentCommand() *cobra.Command {
	var config agent.Config
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run game servers on this machine",
		Long: "Run game servers on this machine, as usher orders.\n\n" +
			"They run on when the agent ends, and the next agent with the same --data-dir adopts them.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := config.Check(); err != nil {
				return usagef("%v", err)
			}
			config.Key, config.Log = hideFromArguments(config.Key), newLogger(cmd.ErrOrStderr())
			return runAgent(cmd.Context(), config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.URL, "url", defaultURL, urlUsage)
	flags.StringVar(&config.Key, "key", "", "the agent's `KEY`; prefer USHER_KEY, which other users cannot see")
	flags.StringVar(&config.Region, "region", agent.DefaultRegion, "the `REGION` that this machine is in")
	flags.StringVar(&config.PublicHost, "public-host", "", "the `HOST` at which players reach this machine; set it behind NAT (default: its address towards usher)")
	flags.StringVar(&config.Ports, "ports", agent.DefaultPorts, "the ports for game servers, as `LOW-HIGH`")
	flags.StringVar((*string)(&config.Runtime), "runtime", string(api.RuntimeProcess), "the `KIND` of game server: process or container")
	flags.StringVar(&config.Engine, "engine", "", "the `ADDRESS` of the container engine (default: DOCKER_HOST, or Docker's socket)")
	flags.StringVar(&config.DataDir, "data-dir", "", "the `FOLDER` for the machine's id, records, logs and builds (default: usher/agent in XDG_STATE_HOME or ~/.local/state)")
	flags.StringVar(&config.PingListen, "ping-listen", "", "the `HOST:PORT` that answers players' pings, or off (default: port 8471)")
	flags.IntSliceVar(&config.PingUDPPorts, "ping-udp-ports", nil, "more `PORTS` that answer UDP pings, such as 10000,443")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "a PEM `FILE` with the certificate chain of --public-host, to end TLS for pings and for tls and wss ports")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM `FILE` with the key of --tls-cert")
	flags.Float64Var(&config.CPU, "cpu", 0, "the `CORES` that game servers may be granted (default: the machine's)")
	flags.IntVar(&config.MemoryMB, "memory-mb", 0, "the `MB` of memory that game servers may be granted (default: the machine's)")
	flags.StringVar(&config.RunAs, "run-as", "", "run plain processes as this `USER`; the agent must be root (default: nobody for root, or else the agent's user)")
	flags.StringVar(&config.ProcessURL, "process-url", "", "the `URL` at which game servers reach usher (default: --url, to which the agent forwards for containers if it is loopback)")
	return cmd
}

// hideFromArguments blanks a secret where the kernel shows a command line to every user, and returns a copy.
func hideFromArguments(secret string) string {
	secret = strings.Clone(secret)
	for _, arg := range os.Args {
		if value := strings.TrimPrefix(arg, "--key="); value == secret {
			// These strings lie in that very memory.
			copy(unsafe.Slice(unsafe.StringData(value), len(value)), strings.Repeat("x", len(value)))
		}
	}
	return secret
}

func runAgent(ctx context.Context, config agent.Config) error {
	a, err := agent.Start(ctx, config)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case err = <-a.Failed:
	}
	a.Stop()
	config.Log.Info().Int("processes", a.Running()).Msg("the agent has stopped; its game servers run on, and the next agent with this data folder adopts them")
	return err
}
