package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func processesCommand() *cobra.Command {
	return group("processes", "List, show, start and stop a fleet's hosted processes", listProcessesCommand,
		showProcessCommand(), startProcessCommand(), stopProcessCommand())
}

// processList is the JSON of every page together.
type processList struct {
	Processes []api.Process `json:"processes"`
}

func listProcessesCommand() *cobra.Command {
	status, most := "live", 0
	cmd := &cobra.Command{
		Use:               "list FLEET",
		Short:             "List a fleet's processes, newest first",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(fleetNames),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			fleet, q := args[0], api.ProcessesQuery{Limit: min(cmp.Or(most, limits.Page), limits.Page)}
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
			r.result(processList{processes}, func() {
				t := r.table("PROCESS", "STATUS", "REGION", "VERSION", "ADDRESS", "ROOMS", "CONNECTIONS", "CPU", "MEMORY", "CREATED", "NOTES")
				for _, p := range processes {
					cpu, memory := processUse(p)
					t.row(fleet+"/"+p.ID, string(p.Status), p.Region, strconv.Itoa(p.Version), processAddress(p),
						strconv.Itoa(p.Rooms), strconv.Itoa(p.Connections), cpu, memory, formatTime(p.CreatedAt), processNotes(p))
				}
				t.flush()
			})
			return nil
		}),
	}
	flags := cmd.Flags()
	filterFlag(flags, &status, "status", "only this `STATUS`: live (the default), starting, running, stopping, stopped or all")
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
	if p.StopReason != nil {
		notes.add(true, string(*p.StopReason))
	}
	if p.ExitCode != nil {
		notes.add(true, fmt.Sprint("exit code ", *p.ExitCode))
	}
	return notes.String()
}

// withProcess is [withRemote] for a command whose argument is a process.
func withProcess(do func(ctx context.Context, r *remote, fleet, id string) error) runFunc {
	return withRemote(func(ctx context.Context, r *remote, args []string) error {
		fleet, id, err := splitID(args[0], "FLEET/PROCESS")
		if err != nil {
			return err
		}
		return do(ctx, r, fleet, id)
	})
}

func showProcessCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show FLEET/PROCESS",
		Short:             "Show a process, and why it stopped",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(processIDs),
		RunE: withProcess(func(ctx context.Context, r *remote, fleet, id string) error {
			process, err := r.Process(ctx, fleet, id)
			if err == nil {
				r.result(process, func() { showProcess(r.output, fleet, process) })
			}
			return err
		}),
	}
}

func showProcess(out *output, fleet string, p api.Process) {
	t := out.table()
	t.row("Process", fleet+"/"+p.ID)
	t.row("Status", string(p.Status))
	t.row("Region", p.Region)
	t.row("Machine", p.Machine)
	t.row("Runtime", string(p.Runtime))
	t.row("Version", strconv.Itoa(p.Version))
	t.row("Address", processAddress(p))
	for _, extra := range p.ExtraPorts {
		t.row("Extra port", describeExtraPort(p.Host, extra))
	}
	t.row("Rooms", strconv.Itoa(p.Rooms))
	t.row("Connections", strconv.Itoa(p.Connections))
	cpu, memory := processUse(p)
	t.row("CPU", cpu)
	t.row("Memory", memory)
	t.row("Created", formatTime(p.CreatedAt))
	t.row("Started", formatTimeIfAny(p.StartedAt))
	t.row("Stopped", formatTimeIfAny(p.StoppedAt))
	t.row("Notes", processNotes(p))
	if p.Error != "" {
		t.row("Error", p.Error)
	}
	t.flush()

	if p.LogTail != "" {
		out.line("")
		out.line("Its last output:")
		for _, line := range quotedLog(p.LogTail) {
			out.line(line)
		}
	}
}

func stopProcessCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "stop FLEET/PROCESS",
		Short:             "Stop a process, even if it has players",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFirst(processIDs),
		RunE: withProcess(func(ctx context.Context, r *remote, fleet, id string) error {
			err := r.StopProcess(ctx, fleet, id)
			if err == nil {
				r.done("process.stop", fleet+"/"+id, "Stopping "+fleet+"/"+id)
			}
			return err
		}),
	}
}
