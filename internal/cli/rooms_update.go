package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func updateRoomCommand() *cobra.Command {
	var config string
	var update api.RoomUpdate
	var attributes map[string]string
	cmd := roomVerb("update FLEET/NAME", "Change a hosted room's config, privacy, attributes or capacity", func(ctx context.Context, r *remote, id roomID) (err error) {
		if len(attributes) > 0 {
			update.Attributes = attributes
		}
		if config == "" && update.ChangesConfig() {
			return usagef("say what to change: --config, --private, --capacity or --attr")
		}
		if update.Config, err = readRoomConfig(config); err != nil {
			return usagef("--config: %v", err)
		}
		if err = r.UpdateRoom(ctx, id.fleet, id.name, update); err == nil {
			r.done("room.update", id.String(), "Updated "+id.String())
		}
		return err
	})
	filterFlag(cmd.Flags(), &config, "config", "the new `JSON`, or with @FILE that of a file; null takes the config away")
	switchFlag(cmd.Flags(), &update.Private, "private", "hide the room from searches, or with =false show it")
	optionalFlag(cmd.Flags(), &update.Capacity, "capacity", "the room has `N` seats", parseCount)
	attributes = pairsFlag(cmd.Flags(), "attr", "replace the room's attributes with each `KEY=VALUE` that is given")
	scopeVariables(cmd.Flags(), "update")
	return cmd
}
