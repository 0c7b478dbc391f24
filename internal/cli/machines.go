package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func machinesCommand() *cobra.Command {
	return group("machines", "List, drain and delete the machines that run hosted processes", listMachinesCommand, drainMachineCommand(),
		verb("delete MACHINE", "Forget a machine that is gone; its processes are lost at once", machineIDs, func(ctx context.Context, r *remote, id string) error {
			err := r.DeleteMachine(ctx, id)
			if err == nil {
				r.result(receipt{Action: "machine.delete", Target: id}, "Deleted "+id)
			}
			return err
		}))
}

func listMachinesCommand() *cobra.Command {
	return listVerb("List machines, with what they have granted and what is left", func(ctx context.Context, r *remote) error {
		machines, err := r.Machines(ctx)
		if err != nil {
			return err
		}
		r.json(api.MachineList{Machines: machines})
		t := r.table("MACHINE", "REGION", "RUNTIME", "HOST", "PROCESSES", "PORTS", "CPU", "MEMORY (MB)", "LAST CONTACT", "NOTES")
		for _, m := range machines {
			t.row(m.ID, m.Region, m.Runtime, m.Host, m.Processes,
				describeUsage(m.Ports), describeUsage(m.CPU), describeUsage(m.MemoryMB), m.LastContactAt, machineNotes(m))
		}
		t.flush()
		return nil
	})
}

func describeUsage(u api.Usage) string {
	// Sums of fractions of a core are not exact.
	round := func(n float64) string { return strconv.FormatFloat(math.Round(n*1000)/1000, 'f', -1, 64) }
	return fmt.Sprintf("%s used, %s free", round(u.Used), round(u.Free))
}

func machineNotes(m api.Machine) string {
	var notes remarks
	notes.add(m.Heartbeat == api.HeartbeatStale, "stale")
	notes.add(m.Draining, "draining")
	notes.add(m.StopsSeats, "no new seats")
	if m.ClosesAt != nil {
		notes.add(true, "closes at "+m.ClosesAt.Local().Format(time.DateTime))
	}
	notes.add(m.Waiting > 0, fmt.Sprint(m.Waiting, " waiting for a node"))
	notes.add(m.Env != "", "only environment "+m.Env)
	notes.add(m.Fleet != "", "only fleet "+m.Fleet)
	return notes.String()
}

func drainMachineCommand() *cobra.Command {
	var undo bool
	var drain api.MachineDrain
	cmd := verb("drain MACHINE", "Give a machine no new rooms; those that it has play on", machineIDs, func(ctx context.Context, r *remote, id string) error {
		act := func(ctx context.Context, id string) error { return r.DrainMachineWith(ctx, id, drain) }
		action, sentence := "machine.drain", "Draining "+id
		if undo && drain != (api.MachineDrain{}) {
			return usagef("--undo goes with neither --stop-seats nor --closes-in")
		} else if undo {
			act, action, sentence = r.UndrainMachine, "machine.undrain", "Undid the drain of "+id
			// The list only chooses the words.
			before, _ := r.Machines(ctx)
			if slices.ContainsFunc(before, func(m api.Machine) bool { return m.ID == id && !m.Draining }) {
				sentence = id + " was not draining"
			}
		}
		err := act(ctx, id)
		if err == nil {
			r.result(receipt{Action: action, Target: id}, sentence)
		}
		return err
	})
	cmd.Flags().BoolVar(&undo, "undo", false, "take new rooms again")
	cmd.Flags().BoolVar(&drain.StopSeats, "stop-seats", false, "also give its rooms no new players")
	optionalFlag(cmd.Flags(), &drain.ClosesInMS, "closes-in", "also stop its processes after this `DURATION`, such as 5m (default: never)", parseMS)
	scopeVariables(cmd.Flags(), "drain")
	return cmd
}
