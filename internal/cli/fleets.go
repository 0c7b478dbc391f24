package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func fleetsCommand() *cobra.Command {
	return group("fleets", "List fleets, and change their settings", listFleetsCommand,
		fleetVerb("show FLEET", "Show a fleet's counts, settings, webhook and drains", showFleet),
		fleetVerb("delete FLEET", "Delete a fleet that has no rooms", deleteFleet),
		setFleetCommand(), drainFleetCommand())
}

func listFleetsCommand() *cobra.Command {
	return listVerb("List the environment's fleets", func(ctx context.Context, r *remote) error {
		fleets, err := r.Fleets(ctx)
		if err != nil {
			return err
		}
		r.json(api.FleetList{Fleets: fleets})
		t := r.table("FLEET", "ROOMS", "STALE", "PLAYERS", "HELD", "SUSPENDED", "PROCESSES", "VERSION", "NOTES")
		for _, f := range fleets {
			t.row(f.Name, f.Rooms, f.StaleRooms, f.Players, f.Held, f.SuspendedRooms, f.Processes, f.Version, fleetNotes(f))
		}
		t.flush()
		return nil
	})
}

func fleetNotes(fleet api.Fleet) string {
	var notes remarks
	notes.add(len(fleet.Drains) > 0, "draining")
	notes.add(fleet.WebhookFailure != nil, "webhook failing")
	return notes.String()
}

func showFleet(ctx context.Context, r *remote, name string) error {
	fleet, err := r.Fleet(ctx, name)
	if err == nil {
		printFleet(r.output, fleet)
	}
	return err
}

func printFleet(out *output, fleet api.Fleet) {
	out.json(fleet)
	t := out.table()
	t.row("Fleet", fleet.Name)
	t.row("Environment", fleet.Env)
	t.row("Rooms", fmt.Sprintf("%d, %d stale, and %d suspended", fleet.Rooms, fleet.StaleRooms, fleet.SuspendedRooms))
	t.row("Players", fmt.Sprintf("%d, and %d seats held", fleet.Players, fleet.Held))
	t.row("Processes", fleet.Processes)
	t.row("Version", fleet.Version)
	for _, drain := range fleet.Drains {
		t.row("Drain", describeDrained(drain)+describeDeadline(drain.ClosesInMS))
	}
	if f := fleet.WebhookFailure; f != nil {
		t.row("Webhook failing", fmt.Sprintf("since %s, at attempt %d: %s", formatTime(f.FirstFailedAt), f.Attempts, f.Error))
	}
	t.flush()

	out.lines("")
	t = out.table("SETTING", "VALUE")
	for _, s := range settings(fleet, new(api.FleetUpdate)) {
		t.row(s.flag(), s.format())
	}
	t.row("player-events", fmt.Sprint(fleet.PlayerEvents))
	t.row("public-list", describePublicList(fleet.PublicList))
	var webhook string
	if fleet.Webhook != nil {
		webhook = fleet.Webhook.URL
	}
	t.row("webhook", webhook)
	t.flush()
}

func deleteFleet(ctx context.Context, r *remote, fleet string) error {
	// The API takes a misspelt name for a fleet that is already deleted.
	if _, err := r.Fleet(ctx, fleet); err != nil {
		return err
	}
	err := r.DeleteFleet(ctx, fleet)
	if err == nil {
		r.done("fleet.delete", fleet, "Deleted "+fleet)
	}
	return err
}
