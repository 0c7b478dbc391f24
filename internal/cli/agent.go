package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/agent/cluster"
	"github.com/usher-rooms/usher/registry/api"
)

func agentCommand() *cobra.Command {
	var inCluster cluster.Config
	config := &inCluster.Config
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Run game servers on this machine, or in a Kubernetes cluster",
		Long: "Run game servers on this machine, as usher orders.\n\n" +
			"They run on when the agent ends, and the next agent with the same --data-dir adopts them.\n" +
			"With --runtime kubernetes each is a pod, in the cluster of KUBECONFIG or else the one that the agent runs in.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			check, run := config.Check, func(ctx context.Context) error { return runAgent(ctx, *config) }
			if config.Runtime == api.RuntimeKubernetes {
				if !cmd.Flags().Changed("ports") && config.Ports == agent.DefaultPorts {
					config.Ports = cluster.DefaultPorts
				}
				check, run = inCluster.Check, func(ctx context.Context) error { return runCluster(ctx, inCluster) }
			} else if inCluster.Namespace+inCluster.SidecarImage+inCluster.PodTemplate != "" {
				return usagef("--namespace, --sidecar-image and --pod-template are for --runtime kubernetes")
			}
			if err := check(); err != nil {
				return usagef("%v", err)
			}
			config.Key, config.Log = hideFromArguments(config.Key), newLogger(cmd.ErrOrStderr())
			return run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.URL, "url", defaultURL, urlUsage)
	flags.StringVar(&config.Key, "key", "", "the agent's `KEY`; prefer USHER_KEY, which other users cannot see")
	flags.StringVar(&config.Region, "region", agent.DefaultRegion, "the `REGION` that this machine is in")
	flags.StringVar(&config.PublicHost, "public-host", "", "the `HOST` at which players reach this machine; set it behind NAT (default: its address towards usher)")
	flags.StringVar(&config.Ports, "ports", agent.DefaultPorts, "the ports for game servers, as `LOW-HIGH`; in a cluster the default is "+cluster.DefaultPorts)
	flags.StringVar((*string)(&config.Runtime), "runtime", string(api.RuntimeProcess), "the `KIND` of game server: process, container or kubernetes")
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
	clusterFlags(flags, &inCluster)
	cmd.AddCommand(drainOwnMachineCommand())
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

func drainOwnMachineCommand() *cobra.Command {
	var inCluster cluster.Config
	config := &inCluster.Config
	drain, untilEmpty := api.MachineDrain{StopSeats: true}, false
	cmd := &cobra.Command{
		Use:   "drain",
		Short: "Give this machine no new rooms, and its rooms no new players",
		Long: "Give this machine no new rooms, and its rooms no new players, with the agent's own key and data folder.\n\n" +
			"It is for spot notices and scale-in hooks. 'usher machines drain --undo' ends it.",
		Example: "  usher agent drain --closes-in 90s --wait",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := config.Check(); err != nil {
				return usagef("%v", err)
			}
			config.Key, config.Log = hideFromArguments(config.Key), newLogger(cmd.ErrOrStderr())
			var machine string
			var err error
			if inCluster.Namespace != "" {
				machine, err = cluster.Drain(cmd.Context(), inCluster, drain, untilEmpty)
			} else {
				machine, err = agent.Drain(cmd.Context(), *config, drain, untilEmpty)
			}
			if err == nil && untilEmpty {
				fmt.Fprintln(cmd.OutOrStdout(), machine, "has no process left, and can be switched off")
			} else if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Draining", machine)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&untilEmpty, "wait", false, "return only when its last process has stopped, and its worlds are saved")
	optionalFlag(flags, &drain.ClosesInMS, "closes-in", "stop its processes after this `DURATION`, such as 90s (default: never)", parseMS)
	flags.StringVar(&inCluster.Namespace, "namespace", "", "drain the cluster whose agent has this `NAMESPACE`, and not this machine")
	scopeVariables(flags, "drain")
	flags.StringVar(&config.Region, "region", agent.DefaultRegion, "with --namespace, that agent's `REGION`")
	flags.StringVar(&config.URL, "url", defaultURL, urlUsage)
	flags.StringVar(&config.Key, "key", "", "the agent's `KEY`; prefer USHER_KEY, which other users cannot see")
	flags.StringVar(&config.DataDir, "data-dir", "", "the agent's data `FOLDER` (default: as for the agent)")
	return cmd
}
