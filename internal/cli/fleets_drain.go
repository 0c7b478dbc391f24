package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func drainFleetCommand() *cobra.Command {
	var drain drainFlags
	var which api.FleetDrain
	cmd := &cobra.Command{
		Use:   "drain FLEET",
		Short: "Give a fleet's rooms no new players",
		Long: "Give the rooms that match every filter no new players, also rooms that come later.\n" +
			"--undo ends the drain that has the same filters, or every drain when none is given.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			fleet := args[0]
			// The API would make a fleet of a misspelt name, and drain that.
			before, err := r.Fleet(ctx, fleet)
			if err != nil {
				return err
			}
			act, action, verb := r.DrainFleet, "fleet.drain", "Draining"
			if drain.undo {
				act, action, verb = r.UndrainFleet, "fleet.undrain", "Undid the drain of"
				if !slices.ContainsFunc(before.Drains, func(d api.FleetDrain) bool { return undoes(which, d) }) {
					verb = "There was no such drain of"
				}
			}
			which.ClosesInMS = drain.closesInMS
			if err := act(ctx, fleet, which); err != nil {
				return err
			}
			r.done(action, fleet, fmt.Sprintf("%s %s: %s%s", verb, fleet, describeDrained(which), describeDeadline(which.ClosesInMS)))
			if drain.undo {
				// The action stands even if the fleet can no longer be read.
				after, _ := r.Fleet(ctx, fleet)
				for _, left := range after.Drains {
					r.notef("Still draining: %s%s", describeDrained(left), describeDeadline(left.ClosesInMS))
				}
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	filterFlag(flags, &which.Instance, "instance", "only rooms of this `INSTANCE`")
	filterFlag(flags, &which.Region, "region", "only rooms in this `REGION`")
	positiveFlag(flags, &which.Version, "version", "only hosted rooms of the deployment `VERSION`")
	drain.define(cmd)
	return cmd
}

// undoes says whether an undo with these filters ends a drain.
func undoes(filters, drain api.FleetDrain) bool {
	drain.ClosesInMS = nil
	return filters == drain || filters == api.FleetDrain{}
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
