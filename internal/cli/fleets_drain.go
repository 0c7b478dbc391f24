package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func drainFleetCommand() *cobra.Command {
	var drain drainFlags
	var which api.FleetDrain
	cmd := fleetVerb("drain FLEET", "Give a fleet's rooms no new players", func(ctx context.Context, r *remote, fleet string) error {
		// The API would make a fleet of a misspelt name, and drain that.
		if _, err := r.Fleet(ctx, fleet); err != nil {
			return err
		}
		if which.ClosesInMS = drain.closesInMS; drain.undo {
			return undrainFleet(ctx, r, fleet, which)
		}
		return drainFleet(ctx, r, fleet, which)
	})
	cmd.Long = "Give the rooms that match every filter no new players, also rooms that come later.\n" +
		"--undo ends the drain that has the same filters, or every drain when none is given."
	flags := cmd.Flags()
	filterFlag(flags, &which.Instance, "instance", "only rooms of this `INSTANCE`")
	filterFlag(flags, &which.Region, "region", "only rooms in this `REGION`")
	positiveFlag(flags, &which.Version, "version", "only hosted rooms of the deployment `VERSION`")
	drain.define(cmd)
	return cmd
}

func drainFleet(ctx context.Context, r *remote, fleet string, which api.FleetDrain) error {
	drained, err := r.DrainRooms(ctx, fleet, which)
	if err != nil {
		return err
	}
	r.doneWith(receipt{Action: "fleet.drain", Target: fleet, Rooms: &drained.Rooms},
		fmt.Sprintf("Draining %s: %s%s; matching now: %d", fleet, describeDrained(which), describeDeadline(which.ClosesInMS), drained.Rooms))
	if drained.Rooms == 0 {
		r.notef("No room matches, so only later ones will drain. Case matters in a filter, and --undo with the same filters ends this drain.")
	}
	return nil
}

func undrainFleet(ctx context.Context, r *remote, fleet string, which api.FleetDrain) error {
	undone, err := r.UndoFleetDrain(ctx, fleet, which)
	if err != nil {
		return err
	}
	outcome := "Undid the drain of"
	if !undone {
		outcome = "Nothing was undone. There was no such drain of"
	}
	r.doneWith(receipt{Action: "fleet.undrain", Target: fleet, Undone: &undone}, fmt.Sprintf("%s %s: %s", outcome, fleet, describeDrained(which)))
	// The action stands even if the fleet can no longer be read.
	after, _ := r.Fleet(ctx, fleet)
	for _, left := range after.Drains {
		r.notef("Still draining: %s%s", describeDrained(left), describeDeadline(left.ClosesInMS))
	}
	return nil
}

// describeDrained says which rooms a drain covers.
func describeDrained(drain api.FleetDrain) string {
	text := "all rooms"
	if drain.Instance != "" {
		text += " of instance " + drain.Instance
	}
	if drain.Version != 0 {
		text += fmt.Sprint(" of version ", drain.Version)
	}
	if drain.Region != "" {
		text += " in region " + drain.Region
	}
	return text
}
