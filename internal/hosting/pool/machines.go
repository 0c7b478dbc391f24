package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const machinesPerPage = 200

var (
	reportMachine = store.NewScript[Drain]("hosting/report_machine")
	listMachines  = store.NewScript[struct {
		store.Page
		Machines []struct {
			Silent bool
			Record machine
		}
	}]("hosting/list_machines")
	drainMachine = store.NewScript[struct {
		Changed bool
		Fleets  []string
		Drain   Drain
	}]("hosting/drain_machine", store.Durable)
	deleteMachine  = store.NewScript[struct{ Fleets []string }]("hosting/delete_machine", store.Durable)
	loseProcesses  = store.NewScript[store.Page]("hosting/lose_processes")
	drainProcesses = store.NewScript[store.Page]("hosting/drain_processes")
)

// Drain is a machine's, as the scripts have it. ClosesAt is by Redis's clock.
type Drain struct {
	Drained    bool  `json:"drained,omitempty"`
	StopsSeats bool  `json:"stops_seats,omitempty"`
	ClosesAt   int64 `json:"closes_at,omitempty"`
}

// Amounts is so much of each thing that a machine grants. CPU is in thousandths of a core.
type Amounts struct {
	CPU    int64 `json:"cpu"`
	Memory int64 `json:"memory"`
	Ports  int64 `json:"ports"`
}

// AmountsOf returns cores, megabytes and ports as whole numbers that fit the index of machines.
func AmountsOf(cpu, memoryMB, ports float64) Amounts {
	whole := func(n float64) int64 { return int64(math.Round(min(max(0, n), 999_999_999))) }
	return Amounts{CPU: whole(cpu * 1000), Memory: whole(memoryMB), Ports: whole(ports)}
}

// machine is a record of lua/hosting/lib/machines.lua.
type machine struct {
	ID string `json:"id"`
	store.Reach
	Region    string      `json:"region"`
	Runtime   api.Runtime `json:"runtime"`
	Host      string      `json:"host"`
	Protocol  int         `json:"protocol,omitempty"`
	PingPort  int         `json:"ping_port"`
	PingURL   string      `json:"ping_url"`
	Processes int         `json:"processes"`
	Fleets    string      `json:"fleets"`
	Waiting   int         `json:"waiting,omitempty"`
	Unable    string      `json:"unable,omitempty"`
	Load      api.Load    `json:"load,omitzero"`
	Used      Amounts     `json:"used"`
	Free      Amounts     `json:"free"`

	Heard int64 `json:"heard,omitempty"`
	Drain
	silent bool
}

func checkMachine(m *agentapi.Machine) error {
	if len(m.Fleets) > limits.Fleets {
		return limits.Field("machine.fleets", fmt.Errorf("has more than %d", limits.Fleets))
	}
	for _, name := range m.Fleets {
		if fleet := store.ParseFleet(name); cmp.Or(limits.CheckName(fleet.Env), limits.CheckName(fleet.Name)) != nil {
			return limits.Field("machine.fleets", fmt.Errorf("%s is not env/fleet", limits.Quote(name)))
		}
	}
	var urlErr error
	if len(m.PingURL) > 2*limits.Host {
		urlErr = errors.New("is too long")
	}
	return cmp.Or(
		limits.Field("machine.region", limits.CheckName(m.Region)),
		limits.Field("machine.runtime", cmp.Or(limits.CheckID(string(m.Runtime)), limits.OneOf(m.Runtime, api.RuntimeProcess, api.RuntimeContainer, api.RuntimeKubernetes))),
		limits.Field("machine.unable", limits.CheckText(m.Unable)),
		limits.Field("machine.host", limits.CheckHost(m.Host)),
		limits.Field("machine.ping_port", limits.CheckRange(int64(m.PingPort), 0, limits.Port)),
		limits.Field("machine.ping_url", urlErr),
		limits.Field("machine.processes", limits.CheckRange(int64(m.Processes), 0, 1_000_000)),
	)
}

// Report takes what the agent with a key of some reach says of its machine, and returns its drain.
func (p *Pool) Report(ctx context.Context, id string, reach store.Reach, report *agentapi.Report) (Drain, error) {
	m := &report.Machine
	if err := checkMachine(m); err != nil {
		return Drain{}, err
	}
	fleets := slices.DeleteFunc(slices.Clone(m.Fleets), func(name string) bool { return !reach.Has(store.ParseFleet(name)) })
	reported, processes := machine{
		ID: id, Reach: reach, Region: m.Region, Runtime: m.Runtime, Host: m.Host, Protocol: m.Protocol, PingPort: m.PingPort, PingURL: m.PingURL,
		Processes: m.Processes, Fleets: record.List(fleets), Waiting: max(m.Waiting, 0), Unable: m.Unable,
		Load: api.Load{CPU: math.Round(min(max(m.Load.CPU, 0), 1e6)*100) / 100, MemoryMB: math.Round(min(max(m.Load.MemoryMB, 0), 1e9))},
		Used: AmountsOf(m.CPU.Used, m.MemoryMB.Used, m.Ports.Used), Free: AmountsOf(m.CPU.Free, m.MemoryMB.Free, m.Ports.Free),
	}, make([]string, len(report.Processes))
	for i := range processes {
		processes[i] = report.Processes[i].ID
	}
	return reportMachine.Run(ctx, p.store, store.Global, store.Request{"machine": reported, "processes": processes, "most": limits.Machines})
}

// all returns every machine, by region and id.
func (p *Pool) all(ctx context.Context) (all []machine, err error) {
	for page, err := range store.Pages(ctx, listMachines, p.store, store.Global, store.Request{"size": machinesPerPage}) {
		if err != nil {
			return nil, err
		}
		for _, m := range page.Machines {
			m.Record.silent = m.Silent
			all = append(all, m.Record)
		}
	}
	return all, nil
}

// Machines returns those that serve something within a reach, by region and id.
func (p *Pool) Machines(ctx context.Context, reach store.Reach) ([]api.Machine, error) {
	all, err := p.all(ctx)
	machines := []api.Machine{}
	for _, m := range all {
		if !reach.Meets(m.Reach) {
			continue
		}
		shown := api.Machine{
			ID: m.ID, Region: m.Region, Runtime: m.Runtime, Host: m.Host, Env: m.Env, Fleet: m.Fleet,
			Heartbeat: api.HeartbeatFresh, Draining: m.Drained, LastContactAt: api.Time{Time: time.UnixMilli(m.Heard).UTC()},
			Processes: m.Processes, Load: m.Load, Waiting: m.Waiting, StopsSeats: m.StopsSeats,
			Ports:    api.Usage{Used: float64(m.Used.Ports), Free: float64(m.Free.Ports)},
			CPU:      api.Usage{Used: float64(m.Used.CPU) / 1000, Free: float64(m.Free.CPU) / 1000},
			MemoryMB: api.Usage{Used: float64(m.Used.Memory), Free: float64(m.Free.Memory)},
		}
		if m.ClosesAt != 0 {
			shown.ClosesAt = &api.Time{Time: time.UnixMilli(m.ClosesAt).UTC()}
		}
		if m.silent {
			shown.Heartbeat = api.HeartbeatStale
		}
		machines = append(machines, shown)
	}
	return machines, err
}

// Drain gives a machine no new rooms, or with nil undoes that, for a caller whose reach covers the machine's.
// It reports whether the machine was otherwise before.
func (p *Pool) Drain(ctx context.Context, id string, reach store.Reach, drain *api.MachineDrain) (changed bool, err error) {
	if drain != nil && drain.ClosesInMS != nil {
		if err := limits.Field("closes_in_ms", limits.CheckRange(*drain.ClosesInMS, 1, limits.MaxDurationMS)); err != nil {
			return false, err
		}
	}
	reply, err := drainMachine.Run(ctx, p.store, store.Global, store.Request{"machine": id, "drain": drain, "reach": reach})
	if err != nil {
		return false, err
	}
	return reply.Changed, p.inFleets(ctx, drainProcesses, reply.Fleets, store.Request{"machine": id, "drain": reply.Drain})
}

// Delete forgets a machine that is silent, and gives its processes up as lost.
func (p *Pool) Delete(ctx context.Context, id string, reach store.Reach) error {
	reply, err := deleteMachine.Run(ctx, p.store, store.Global, store.Request{"machine": id, "reach": reach})
	if err != nil {
		return err
	}
	return p.inFleets(ctx, loseProcesses, reply.Fleets, store.Request{"machine": id})
}

func (p *Pool) inFleets(ctx context.Context, script store.Script[store.Page], fleets []string, request store.Request) error {
	for _, fleet := range fleets {
		for _, err := range store.Pages(ctx, script, p.store, store.ParseFleet(fleet), maps.Clone(request)) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}
