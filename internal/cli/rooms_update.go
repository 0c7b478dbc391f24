package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func updateRoomCommand() *cobra.Command {
	var config string
	cmd := roomVerb("update FLEET/NAME --config JSON", "Replace a hosted room's config", func(ctx context.Context, r *remote, id roomID) (err error) {
		var update api.RoomUpdate
		if update.Config, err = readRoomConfig(config); err != nil {
			return usagef("--config: %v", err)
		}
		if err = r.UpdateRoom(ctx, id.fleet, id.name, update); err == nil {
			r.done("room.update", id.String(), "Updated "+id.String())
		}
		return err
	})
	filterFlag(cmd.Flags(), &config, "config", "the new `JSON`, or with @FILE that of a file; null takes the config away")
	scopeVariables(cmd.Flags(), "update")
	_ = cmd.MarkFlagRequired("config")
	return cmd
}
