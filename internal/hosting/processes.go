package hosting

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"regexp"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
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
	getProcessScript    = store.NewScript("hosting/get_process")
	listProcessesScript = store.NewScript("hosting/list_processes")
	startProcessScript  = store.NewDurableScript("hosting/start_process")
	stopProcessScript   = store.NewDurableScript("hosting/stop_process")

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
}

func (p *process) shown() (api.Process, error) {
	shown := api.Process{
		ID: p.ID, Status: p.Status, Region: p.Region, Machine: p.Machine, Runtime: p.Runtime, Version: p.Version,
		Host: p.Host, Port: p.Port, Transport: p.Policy.Transport, Rooms: p.Rooms, RoomsPerProcess: p.Policy.Rooms,
		CPU: p.CPU, MemoryMB: p.MemoryMB, Connections: p.Connections, Warm: p.Warm,
		CreatedAt: timeOf(p.Created), StartedAt: timeIfSet(p.Started), StoppingAt: timeIfSet(p.Stopping), StoppedAt: timeIfSet(p.Stopped),
		ExitCode: p.ExitCode, StopReason: p.Reason, Error: p.Error, LogTail: p.LogTail,
	}
	return shown, store.Reply{cmp.Or(p.Extra, "[]")}.Decode(0, &shown.ExtraPorts)
}

func (h *Hosting) process(ctx context.Context, fleet store.Fleet, id string) (p process, err error) {
	if err := fleet.Check(); err != nil {
		return p, err
	}
	reply, err := h.store.Do(ctx, getProcessScript, fleet, id)
	if err == nil {
		err = reply.Decode(0, &p)
	}
	return p, err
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
	for cursor := strings.TrimPrefix(strings.ReplaceAll(query.Cursor, ".", " "), kind); ; {
		size := min(limit+1, processesPerCall)
		reply, err := h.store.Do(ctx, listProcessesScript, fleet, kind, cursor, size)
		for i := 0; i < len(reply) && err == nil; i++ {
			var p process
			if cursor = reply.List(i).String(0); reply.List(i).String(1) == "" {
				continue
			}
			if err = reply.List(i).Decode(1, &p); err != nil || status != "" && status != p.Status && (status != anyLive || p.Status == api.ProcessStopped) {
				continue
			}
			if len(page.Processes) == limit {
				page.NextCursor = new(strings.ReplaceAll(kind+last, " ", "."))
				return page, nil
			}
			var shown api.Process
			shown, err = p.shown()
			page.Processes, last = append(page.Processes, shown), cursor
		}
		if err != nil || len(reply) < size {
			return page, err
		}
	}
}

// StartProcess starts a process with no room. It takes rooms like any other, and stops when it has been idle.
func (h *Hosting) StartProcess(ctx context.Context, fleet store.Fleet, request api.ProcessRequest) (api.Process, error) {
	if err := cmp.Or(
		fleet.Check(),
		limits.Field("region", limits.CheckName(request.Region)),
		limits.Field("version", limits.CheckVersion(request.Version)),
	); err != nil {
		return api.Process{}, err
	}
	var p process
	reply, err := h.pool.Do(ctx, startProcessScript, fleet,
		h.store.Operation(startProcessScript, &request), h.store.Caller.Actor, request.Region, request.Version)
	if err := cmp.Or(err, reply.Decode(0, &p)); err != nil {
		return api.Process{}, err
	}
	return p.shown()
}

// StopProcess has a process stopped. Its rooms fare as after a crash.
func (h *Hosting) StopProcess(ctx context.Context, fleet store.Fleet, id string) error {
	err := fleet.Check()
	if err == nil {
		_, err = h.store.Do(ctx, stopProcessScript, fleet, h.store.Caller.Actor, id)
	}
	return err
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
