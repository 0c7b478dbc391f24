package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func regionsCommand() *cobra.Command {
	return group("regions", "List the regions that have a machine", listRegionsCommand)
}

func listRegionsCommand() *cobra.Command {
	cmd := listVerb("List regions, and where a game client measures its latency to each", func(ctx context.Context, r *remote) error {
		regions, err := r.Regions(ctx)
		if err != nil {
			return err
		}
		r.json(api.RegionList{Regions: regions})
		t := r.table("REGION", "UDP ECHO", "WEBSOCKET ECHO")
		for _, region := range regions {
			t.row(region.Name, describeConnect(api.Connect{Host: region.Host, Port: region.Port}), region.URL)
		}
		t.flush()
		return nil
	})
	cmd.Annotations = map[string]string{needsNoKey: "true"}
	return cmd
}
