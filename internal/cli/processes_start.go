package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func startProcessCommand() *cobra.Command {
	var wanted api.ProcessRequest
	cmd := fleetVerb("start FLEET --region REGION", "Start a process with no room, and print its id", func(ctx context.Context, r *remote, fleet string) error {
		process, err := r.StartProcess(ctx, fleet, wanted)
		if err != nil {
			return err
		}
		id := fleet + "/" + process.ID
		r.notef("Starting %s (environment %s)", id, r.env)
		r.result(process, id)
		return nil
	})
	flags := cmd.Flags()
	filterFlag(flags, &wanted.Region, "region", "the `REGION` to run in")
	positiveFlag(flags, &wanted.Version, "version", "run the deployment `VERSION` (default: the current one)")
	scopeVariables(flags, "start")
	_ = cmd.MarkFlagRequired("region")
	completeFlag(cmd, "region", complete(regionNames))
	return cmd
}
