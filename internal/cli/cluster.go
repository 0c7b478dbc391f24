package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/agent/cluster"
	"github.com/usher-rooms/usher/internal/agent/inpod"
)

func clusterFlags(flags *pflag.FlagSet, c *cluster.Config) {
	flags.StringVar(&c.Namespace, "namespace", "", "in a cluster, the `NAMESPACE` of the game pods (default: that of KUBECONFIG, or the agent's own)")
	flags.StringVar(&c.SidecarImage, "sidecar-image", "", "in a cluster, usher's own `IMAGE`, of this version")
	flags.StringVar(&c.ImagePullPolicy, "image-pull-policy", "", "in a cluster, the `POLICY` of the pods' images: Always, IfNotPresent or Never (default: Kubernetes's)")
	flags.StringVar(&c.PodTemplate, "pod-template", "", "in a cluster, a YAML `FILE` with a Pod that each game pod starts from, for selectors, tolerations and secrets")
	flags.StringVar(&c.SidecarListen, "sidecar-listen", cluster.DefaultListen, "in a cluster, the `HOST:PORT` at which the agent answers the pods' sidecars")
	flags.StringVar(&c.SidecarURL, "sidecar-url", "", "in a cluster, the `URL` at which pods reach that port, also after a restart (default: the agent's address towards the cluster)")
	flags.DurationVar(&c.WaitForNode, "wait-for-node", cluster.DefaultWaitForNode, "in a cluster, a pod waits this `DURATION` for a node before its room fails")
}

func runCluster(ctx context.Context, config cluster.Config) error {
	if err := cluster.Run(ctx, config); err != nil && ctx.Err() == nil {
		return err
	}
	config.Log.Info().Msg("the agent has stopped; its pods play on, and the next agent of this region adopts them")
	return nil
}

// sidecarCommand is what a cluster's agent puts into each pod.
func sidecarCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sidecar", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		var pod agent.Pod
		text, err := os.ReadFile(cluster.JobFile)
		if err == nil {
			err = json.Unmarshal(text, &pod)
		}
		if err != nil {
			return err
		}
		return agent.RunPod(cmd.Context(), &pod, newLogger(cmd.ErrOrStderr()))
	}}
	cmd.AddCommand(&cobra.Command{Use: "await", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return inpod.AwaitStart(cmd.Context()) }})
	return cmd
}
