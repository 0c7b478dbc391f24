package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func startProcessCommand() *cobra.Command {
	var wanted api.ProcessRequest
	cmd := &cobra.Command{
		Use:               "start FLEET --region REGION",
		Short:             "Start a process with no room, and print its id",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			process, err := r.StartProcess(ctx, args[0], wanted)
			if err != nil {
				return err
			}
			id := args[0] + "/" + process.ID
			r.notef("Starting %s (environment %s)", id, r.env)
			r.result(process, func() { r.line(id) })
			return nil
		}),
	}
	flags := cmd.Flags()
	filterFlag(flags, &wanted.Region, "region", "the `REGION` to run in")
	positiveFlag(flags, &wanted.Version, "version", "run the deployment `VERSION` (default: the current one)")
	scopeVariables(flags, "start")
	_ = cmd.MarkFlagRequired("region")
	completeFlag(cmd, "region", complete(regionNames))
	return cmd
}
