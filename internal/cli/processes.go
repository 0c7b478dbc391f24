package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/api"
)

func processesCommand() *cobra.Command {
	return group("processes", "List, show, start and stop a fleet's hosted processes", listProcessesCommand,
		processVerb("show FLEET/PROCESS", "Show a process, and why it stopped", showProcess),
		processVerb("stop FLEET/PROCESS", "Stop a process, even if it has players", stopProcess),
		startProcessCommand())
}

// processList is the JSON of every page together.
type processList struct {
	Processes []api.Process `json:"processes"`
}

func listProcessesCommand() *cobra.Command {
	status, machine, most := "live", "", 0
	cmd := fleetVerb("list FLEET", "List a fleet's processes, newest first", func(ctx context.Context, r *remote, fleet string) error {
		q := api.ProcessesQuery{Machine: machine, Limit: pageSize(most)}
		if status != "all" {
			q.Status = status
		}
		processes, err := collect(r.Processes(ctx, fleet, q), most)
		if err == nil && len(processes) == 0 {
			// The API takes a misspelt name for a fleet that has none.
			_, err = r.Fleet(ctx, fleet)
		}
		if err != nil {
			return err
		}
		r.json(processList{processes})
		t := r.table("PROCESS", "STATUS", "REGION", "VERSION", "ADDRESS", "ROOMS", "CONNECTIONS", "CPU", "MEMORY", "CREATED", "NOTES")
		for _, p := range processes {
			cpu, memory := processUse(p)
			t.row(fleet+"/"+p.ID, p.Status, p.Region, p.Version, processAddress(p),
				p.Rooms, p.Connections, cpu, memory, p.CreatedAt, processNotes(p))
		}
		t.flush()
		return nil
	})
	flags := cmd.Flags()
	filterFlag(flags, &status, "status", "only this `STATUS`: live (the default), starting, running, stopping, stopped or all")
	filterFlag(flags, &machine, "machine", "only those on the machine with this `ID`")
	positiveFlag(flags, &most, "limit", "list at most `N` processes (default: all)")
	scopeVariables(flags, "processes")
	completeFlag(cmd, "status", choices("live", "starting", "running", "stopping", "stopped", "all"))
	return cmd
}

func processAddress(p api.Process) string {
	if p.Port == 0 {
		return ""
	}
	return describeConnect(api.Connect{Transport: string(p.Transport), Host: p.Host, Port: p.Port})
}

// processUse is empty before the first sample, and once the process has stopped.
func processUse(p api.Process) (cpu, memory string) {
	if p.MemoryMB == 0 || p.Status == api.ProcessStopped {
		return "", ""
	}
	return fmt.Sprintf("%.2f", p.CPU), fmt.Sprintf("%.0f MB", p.MemoryMB)
}

func processNotes(p api.Process) string {
	var notes remarks
	notes.add(p.Warm, "warm")
	notes.add(p.Waiting != "", p.Waiting)
	if p.StopReason != nil {
		notes.add(true, string(*p.StopReason))
		// With no machine there was no start, so the reason alone would blame the build.
		notes.add(*p.StopReason == api.StopStartFailed && p.Machine == "", p.Error)
	}
	if p.ExitCode != nil {
		notes.add(true, fmt.Sprint("exit code ", *p.ExitCode))
	}
	return notes.String()
}

func showProcess(ctx context.Context, r *remote, fleet, id string) error {
	p, err := r.Process(ctx, fleet, id)
	if err != nil {
		return err
	}
	r.json(p)
	t := r.table()
	t.row("Process", fleet+"/"+p.ID)
	t.row("Status", p.Status)
	t.row("Region", p.Region)
	t.row("Machine", p.Machine)
	t.row("Runtime", p.Runtime)
	t.row("Version", p.Version)
	t.row("Address", processAddress(p))
	for _, extra := range p.ExtraPorts {
		t.row("Extra port", describeExtraPort(p.Host, extra))
	}
	t.row("Rooms", p.Rooms)
	t.row("Connections", p.Connections)
	cpu, memory := processUse(p)
	t.row("CPU", cpu)
	t.row("Memory", memory)
	t.row("Created", p.CreatedAt)
	t.row("Started", p.StartedAt)
	t.row("Stopped", p.StoppedAt)
	t.row("Notes", processNotes(p))
	if p.Error != "" {
		t.row("Error", p.Error)
	}
	t.flush()

	if p.LogTail != "" {
		r.lines("", "Its last output:")
		r.lines(quotedLog(p.LogTail)...)
	}
	return nil
}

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

func stopProcess(ctx context.Context, r *remote, fleet, id string) error {
	err := r.StopProcess(ctx, fleet, id)
	if err == nil {
		r.done("process.stop", fleet+"/"+id, "Stopping "+fleet+"/"+id)
	}
	return err
}
