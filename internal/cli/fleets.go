package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func fleetsCommand() *cobra.Command {
	return group("fleets", "List fleets, and change their settings", listFleetsCommand,
		showFleetCommand(), setFleetCommand(), drainFleetCommand(), deleteFleetCommand())
}

func listFleetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the environment's fleets",
		Args:  cobra.NoArgs,
		RunE: withRemote(func(ctx context.Context, r *remote, _ []string) error {
			fleets, err := r.Fleets(ctx)
			if err != nil {
				return err
			}
			r.result(api.FleetList{Fleets: fleets}, func() {
				t := r.table("FLEET", "ROOMS", "STALE", "PLAYERS", "HELD", "SUSPENDED", "PROCESSES", "VERSION", "NOTES")
				for _, f := range fleets {
					t.row(f.Name, strconv.Itoa(f.Rooms), strconv.Itoa(f.StaleRooms), strconv.Itoa(f.Players), strconv.Itoa(f.Held),
						strconv.Itoa(f.SuspendedRooms), strconv.Itoa(f.Processes), formatVersion(f.Version), fleetNotes(f))
				}
				t.flush()
			})
			return nil
		}),
	}
}

func fleetNotes(fleet api.Fleet) string {
	var notes remarks
	notes.add(len(fleet.Drains) > 0, "draining")
	notes.add(fleet.WebhookFailure != nil, "webhook failing")
	return notes.String()
}

func showFleetCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show FLEET",
		Short:             "Show a fleet's counts, settings, webhook and drains",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			fleet, err := r.Fleet(ctx, args[0])
			if err == nil {
				showFleet(r.output, fleet)
			}
			return err
		}),
	}
}

func showFleet(out *output, fleet api.Fleet) {
	out.result(fleet, func() {
		t := out.table()
		t.row("Fleet", fleet.Name)
		t.row("Environment", fleet.Env)
		t.row("Rooms", fmt.Sprintf("%d, %d stale, and %d suspended", fleet.Rooms, fleet.StaleRooms, fleet.SuspendedRooms))
		t.row("Players", fmt.Sprintf("%d, and %d seats held", fleet.Players, fleet.Held))
		t.row("Processes", strconv.Itoa(fleet.Processes))
		t.row("Version", formatVersion(fleet.Version))
		for _, drain := range fleet.Drains {
			t.row("Drain", describeDrained(drain)+describeDeadline(drain.ClosesInMS))
		}
		if f := fleet.WebhookFailure; f != nil {
			t.row("Webhook failing", fmt.Sprintf("since %s, at attempt %d: %s", formatTime(f.FirstFailedAt), f.Attempts, f.Error))
		}
		t.flush()

		out.line("")
		t = out.table("SETTING", "VALUE")
		for _, s := range settings(fleet, new(api.FleetUpdate)) {
			t.row(s.flag(), s.format())
		}
		var webhook string
		if fleet.Webhook != nil {
			webhook = fleet.Webhook.URL
		}
		t.row("webhook", webhook)
		t.flush()
	})
}

func deleteFleetCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "delete FLEET",
		Short:             "Delete a fleet that has no rooms",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			// The API takes a misspelt name for a fleet that is already deleted.
			if _, err := r.Fleet(ctx, args[0]); err != nil {
				return err
			}
			err := r.DeleteFleet(ctx, args[0])
			if err == nil {
				r.done("fleet.delete", args[0], "Deleted "+args[0])
			}
			return err
		}),
	}
}
