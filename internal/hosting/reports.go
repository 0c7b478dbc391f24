package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// reportWeightPerCall keeps a call to a few ms. A process weighs 1, and 1 more for each room.
	reportWeightPerCall = 80
	// retryMS is when a report that was not taken comes again.
	retryMS = 1000
)

var reportProcesses = store.NewScript[struct{ Rulings []agentapi.Ruling }]("hosting/report_processes")

// Agent is the caller of a machine's routes.
type Agent struct {
	Machine string
	// Reach is that of its key. It learns nothing of other fleets, and says nothing of them.
	Reach store.Reach
}

// The arguments of lua/hosting/lib/process_reports.lua.
type (
	reportingMachine struct {
		ID      string      `json:"id"`
		Host    string      `json:"host"`
		Region  string      `json:"region"`
		Runtime api.Runtime `json:"runtime"`
		pool.Drain
	}
	processReport struct {
		ID          string            `json:"id"`
		Status      api.ProcessStatus `json:"status"`
		Host        string            `json:"host,omitempty"`
		Drained     bool              `json:"drained,omitempty"`
		Waiting     string            `json:"waiting,omitempty"`
		Port        int               `json:"port,omitempty"`
		Extra       string            `json:"extra,omitempty"`
		Key         string            `json:"key,omitempty"`
		Rooms       map[string]string `json:"rooms,omitempty"`
		AgeMS       int64             `json:"age_ms"`
		Connections int               `json:"connections"`
		CPU         float64           `json:"cpu,omitempty"`
		MemoryMB    float64           `json:"memory,omitempty"`
		IdleMS      int64             `json:"idle_ms"`
		Bound       bool              `json:"bound,omitempty"`
		ExitCode    *int              `json:"exit_code,omitempty"`
		Failure     agentapi.Failure  `json:"failure,omitempty"`
		Error       string            `json:"error,omitempty"`
		LogTail     string            `json:"log_tail,omitempty"`
		Unready     string            `json:"unready,omitempty"`
		Players     *int              `json:"players,omitempty"`
		SilentMS    int64             `json:"silent_ms,omitempty"`
		Withheld    bool              `json:"withheld,omitempty"`
		Digest      string            `json:"digest,omitempty"`
		Saved       *agentapi.Saved   `json:"saved,omitempty"`
		Restore     *restoration      `json:"restore,omitempty"`
	}
	restoration struct {
		Version int           `json:"version"`
		Created int64         `json:"created"`
		Policy  policy        `json:"policy"`
		Rooms   []record.Plan `json:"rooms"`
	}
)

// Report takes what an agent says of its machine and of some processes, and rules on each process.
func (h *Hosting) Report(ctx context.Context, agent Agent, report *agentapi.Report) (agentapi.ReportReply, error) {
	if len(report.Processes) > agentapi.ProcessesInReport {
		return agentapi.ReportReply{}, limits.Field("processes", fmt.Errorf("has more than %d", agentapi.ProcessesInReport))
	}
	byFleet := map[store.Fleet][]int{}
	reply := agentapi.ReportReply{Processes: make([]agentapi.Ruling, len(report.Processes)), KeepsLogs: h.builds.KeepsLogs()}
	for i := range report.Processes {
		p := &report.Processes[i]
		fleet := store.Fleet{Env: p.Env, Name: p.Fleet}
		// One process must not cost the others their report.
		reply.Processes[i] = agentapi.Ruling{Verdict: agentapi.VerdictRetry, NextReportMS: retryMS}
		if err := cmp.Or(fleet.Check(), checkReport(p)); err != nil {
			h.store.Log().Warn().Err(err).Str("machine", agent.Machine).Msg("the report of a process was refused")
		} else if agent.Reach.Has(fleet) && h.checkSaved(fleet, p.Saved) == nil {
			byFleet[fleet] = append(byFleet[fleet], i)
		}
	}
	drain, err := h.pool.Report(ctx, agent.Machine, agent.Reach, report)
	if err != nil {
		return agentapi.ReportReply{}, err
	}
	machine := reportingMachine{agent.Machine, report.Machine.Host, report.Machine.Region, report.Machine.Runtime, drain}
	for fleet, positions := range byFleet {
		for len(positions) > 0 {
			var reports []processReport
			for weight := 0; weight < reportWeightPerCall && len(reports) < len(positions); {
				next := &report.Processes[positions[len(reports)]]
				reports, weight = append(reports, reportOf(next)), weight+1+len(next.Rooms)
			}
			taken, err := reportProcesses.Run(ctx, h.store, fleet, store.Request{"machine": machine, "reports": reports})
			if errors.Is(err, api.ErrUnavailable) {
				return reply, nil // each further call could take as long to fail
			}
			for i, ruling := range taken.Rulings {
				reply.Processes[positions[i]] = ruling
			}
			positions = positions[len(reports):]
		}
	}
	return reply, nil
}

func checkReport(p *agentapi.ProcessReport) error {
	if !record.IsProcessID(p.ID) {
		return limits.Field("id", fmt.Errorf("%s is not the id of a process", limits.Quote(p.ID)))
	} else if len(p.Rooms) > 2*mostRooms {
		return limits.Field("rooms", errors.New("has too many"))
	}
	for name, session := range p.Rooms {
		if err := checkAssignment(name, session); err != nil {
			return err
		}
	}
	return cmp.Or(
		limits.Field("status", cmp.Or(limits.CheckID(string(p.Status)),
			limits.OneOf(p.Status, api.ProcessStarting, api.ProcessRunning, api.ProcessStopping, api.ProcessStopped))),
		limits.Field("host", limits.Optional(limits.CheckHost, p.Host)),
		limits.Field("port", limits.CheckRange(int64(p.Port), 0, limits.Port)),
		limits.Field("connections", limits.CheckRange(int64(p.Connections), 0, 1<<30)),
		limits.Field("exit_code", limits.CheckRange(int64(or(p.ExitCode, 0)), -1<<31, 1<<32)),
		limits.Field("key_hash", limits.CheckText(p.KeyHash)),
		limits.Field("players", limits.CheckRange(int64(or(p.Players, 0)), 0, limits.Capacity)),
		checkExtraPorts(p.ExtraPorts),
		checkRestore(p.Restore),
	)
}

func checkAssignment(name, session string) error {
	return limits.Field("rooms", cmp.Or(limits.CheckRoomName(name), limits.CheckName(session)))
}

func checkRestore(start *agentapi.Start) error {
	if start == nil {
		return nil
	}
	d := &start.Deployment
	if len(start.Rooms) > d.RoomsPerProcess {
		return limits.Field("restore.rooms", errors.New("has more than rooms_per_process"))
	}
	for _, room := range start.Rooms {
		_, err := planOf(room)
		if err := cmp.Or(checkAssignment(room.Name, room.Session), err); err != nil {
			return err
		}
	}
	return cmp.Or(
		limits.Field("restore.version", limits.CheckVersion(d.Version)),
		limits.Field("restore.transport", limits.OneOf(d.Transport, transports...)),
		checkNumbers(d),
	)
}

// planOf returns the plan of a room that an agent restores.
func planOf(room api.HostedRoom) (record.Plan, error) {
	plan, err := record.CheckedPlan("", &api.RoomRequest{
		Name: room.Name, Config: room.Config, Capacity: &room.Capacity, Attributes: room.Attributes, Private: room.Private, Teams: room.Teams,
	})
	plan.Session = room.Session
	return plan, err
}

// clip returns the last bytes of a text that came from a game server.
func clip(text string, most int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-most):], "")
}

func reportOf(p *agentapi.ProcessReport) processReport {
	report := processReport{
		ID: p.ID, Status: p.Status, Host: p.Host, Drained: p.Drained, Waiting: strings.ToValidUTF8(p.Waiting[:min(len(p.Waiting), agentapi.ErrorBytes)], ""), Port: p.Port, Key: p.KeyHash, Rooms: p.Rooms,
		AgeMS: p.AgeMS, Connections: p.Connections, IdleMS: p.IdleMS,
		CPU: measured(p.CPU, mostCPU), MemoryMB: measured(p.MemoryMB, mostMemoryMB),
		Bound: p.Bound, ExitCode: p.ExitCode, Failure: p.Failure,
		Error: clip(p.Error, agentapi.ErrorBytes), LogTail: clip(p.LogTail, agentapi.LogTailBytes),
		Unready: clip(p.Unready, agentapi.ErrorBytes), Players: p.Players, SilentMS: p.SilentMS, Withheld: p.Withheld, Saved: p.Saved,
	}
	// Other machines will run it, so an agent may say no more than which of the image's versions.
	if sum, isDigest := strings.CutPrefix(p.ImageDigest, "sha256:"); isDigest && archive.IsID(sum) {
		report.Digest = p.ImageDigest
	}
	if len(p.ExtraPorts) > 0 {
		report.Extra = store.JSON(p.ExtraPorts)
	}
	if start := p.Restore; start != nil {
		d := &start.Deployment
		report.Restore = &restoration{Version: d.Version, Created: d.CreatedAt.UnixMilli(), Policy: policyOf(d), Rooms: []record.Plan{}}
		for _, room := range start.Rooms {
			plan, _ := planOf(room) // checkRestore has seen it
			report.Restore.Rooms = append(report.Restore.Rooms, plan)
		}
	}
	return report
}
