package hosting

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	processesPerCall = 100
	anyLive          = api.ProcessStatus("live")
)

var (
	getProcess    = store.NewScript[struct{ Process process }]("hosting/get_process")
	startProcess  = store.NewScript[struct{ Process process }]("hosting/start_process", store.Durable)
	stopProcess   = store.NewScript[store.Done]("hosting/stop_process", store.Durable)
	listProcesses = store.NewScript[struct {
		store.Page
		Processes []struct {
			Cursor string
			Record process
		}
	}]("hosting/list_processes")

	processCursor = regexp.MustCompile(`^[01]\.\d{13}\.\w{1,32}$`)
)

// process is a record of lua/hosting/lib/processes.lua.
type process struct {
	ID          string            `json:"id"`
	Version     int               `json:"version"`
	Machine     string            `json:"machine"`
	Region      string            `json:"region"`
	Runtime     api.Runtime       `json:"runtime"`
	Status      api.ProcessStatus `json:"status"`
	Policy      policy            `json:"policy"`
	Created     int64             `json:"created"`
	Started     int64             `json:"started"`
	Stopping    int64             `json:"stopping"`
	Stopped     int64             `json:"stopped"`
	Host        string            `json:"host"`
	Port        int               `json:"port"`
	Extra       string            `json:"extra"`
	Key         string            `json:"key"`
	Connections int               `json:"connections"`
	CPU         float64           `json:"cpu"`
	MemoryMB    float64           `json:"memory"`
	Rooms       int               `json:"rooms"`
	Warm        bool              `json:"warm"`
	Reason      *api.StopReason   `json:"reason"`
	Error       string            `json:"error"`
	ExitCode    *int              `json:"exit_code"`
	LogTail     string            `json:"log_tail"`
	Waiting     string            `json:"waiting"`
}

func (p *process) shown() (api.Process, error) {
	shown := api.Process{
		ID: p.ID, Status: p.Status, Region: p.Region, Machine: p.Machine, Runtime: p.Runtime, Version: p.Version,
		Host: p.Host, Port: p.Port, Transport: p.Policy.Transport, Rooms: p.Rooms, RoomsPerProcess: p.Policy.Rooms,
		CPU: p.CPU, MemoryMB: p.MemoryMB, Connections: p.Connections, Warm: p.Warm, Waiting: p.Waiting,
		CreatedAt: timeOf(p.Created), StartedAt: timeIfSet(p.Started), StoppingAt: timeIfSet(p.Stopping), StoppedAt: timeIfSet(p.Stopped),
		ExitCode: p.ExitCode, StopReason: p.Reason, Error: p.Error, LogTail: p.LogTail,
	}
	err := json.Unmarshal([]byte(cmp.Or(p.Extra, "[]")), &shown.ExtraPorts)
	return shown, err
}

func (h *Hosting) process(ctx context.Context, fleet store.Fleet, id string) (p process, err error) {
	reply, err := getProcess.Run(ctx, h.store, fleet, store.Request{"process": id})
	return reply.Process, err
}

// Process returns a process as it is now.
func (h *Hosting) Process(ctx context.Context, fleet store.Fleet, id string) (api.Process, error) {
	p, err := h.process(ctx, fleet, id)
	if err != nil {
		return api.Process{}, err
	}
	return p.shown()
}

// Processes returns a page of a fleet's processes.
func (h *Hosting) Processes(ctx context.Context, fleet store.Fleet, query api.ProcessesQuery) (api.ProcessPage, error) {
	limit, err := limits.PageSize(query.Limit)
	status := api.ProcessStatus(query.Status)
	if status == "all" {
		status = ""
	}
	if query.Cursor != "" && !processCursor.MatchString(query.Cursor) {
		err = limits.Field("cursor", errors.New("is not a next_cursor of this list"))
	}
	if err := cmp.Or(fleet.Check(), err, limits.Field("status",
		limits.OneOf(status, api.ProcessStarting, api.ProcessRunning, api.ProcessStopping, api.ProcessStopped, anyLive))); err != nil {
		return api.ProcessPage{}, err
	}
	kind := "0 "
	switch status {
	case "":
		kind = ""
	case api.ProcessStopped:
		kind = "1 "
	}

	page, last := api.ProcessPage{Processes: []api.Process{}}, ""
	cursor := strings.TrimPrefix(strings.ReplaceAll(query.Cursor, ".", " "), kind)
	for read, err := range store.Pages(ctx, listProcesses, h.store, fleet, store.Request{"kind": kind, "cursor": cursor, "size": min(limit+1, processesPerCall)}) {
		if err != nil {
			return page, err
		}
		for _, listed := range read.Processes {
			if p := &listed.Record; cmp.Or(query.Machine, p.Machine) != p.Machine ||
				status != "" && status != p.Status && (status != anyLive || p.Status == api.ProcessStopped) {
				continue
			} else if len(page.Processes) == limit {
				page.NextCursor = new(strings.ReplaceAll(kind+last, " ", "."))
				return page, nil
			}
			shown, err := listed.Record.shown()
			if err != nil {
				return page, err
			}
			page.Processes, last = append(page.Processes, shown), listed.Cursor
		}
	}
	return page, nil
}

// StartProcess starts a process with no room. It takes rooms like any other, and stops when it has been idle.
func (h *Hosting) StartProcess(ctx context.Context, fleet store.Fleet, request api.ProcessRequest) (api.Process, error) {
	if err := cmp.Or(
		limits.Field("region", limits.CheckName(request.Region)),
		limits.Field("version", limits.CheckVersion(request.Version)),
	); err != nil {
		return api.Process{}, err
	}
	reply, err := pool.Run(ctx, startProcess, h.pool, fleet, store.Request{"region": request.Region, "version": store.UnlessZero(request.Version)}.For(&request))
	if err != nil {
		return api.Process{}, err
	}
	return reply.Process.shown()
}

// StopProcess has a process stopped. Its rooms fare as after a crash.
func (h *Hosting) StopProcess(ctx context.Context, fleet store.Fleet, id string) error {
	return stopProcess.Do(ctx, h.store, fleet, store.Request{"process": id})
}

// ProcessKey returns the key of the process that has this secret and has not stopped, or nil. Its ID is the process's.
func (h *Hosting) ProcessKey(ctx context.Context, asker store.Caller, secret string) (*api.Key, error) {
	env, name, id, ok := agentapi.SplitProcessKey(secret)
	fleet := store.Fleet{Env: env, Name: name}
	if wellFormed := ok && fleet.Check() == nil && record.IsProcessID(id); !wellFormed {
		return nil, nil
	}
	p, err := h.As(asker).process(ctx, fleet, id)
	if err != nil && !errors.Is(err, api.ErrNotFound) {
		return nil, err
	}
	if p.Status == api.ProcessStopped || subtle.ConstantTimeCompare([]byte(p.Key), []byte(agentapi.Hash(secret))) == 0 {
		return nil, nil
	}
	return &api.Key{ID: id, Name: id, Role: api.RoleServer, Env: env, Fleet: name, Source: "process"}, nil
}
