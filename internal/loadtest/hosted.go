package loadtest

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/loadtest/meter"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/loadtest/simagent"
	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
)

// Simulated and real machines stay apart. Every room asks for a region that has the environment's random name, and the
// deployment has no trial and no warm process, so nothing starts elsewhere. The agents' key is confined, so nothing else starts here.
func simulatedDeployment(o Options) api.DeploymentRequest {
	return api.DeploymentRequest{
		Command: []string{"/usher-load/simulated"}, Runtime: api.RuntimeProcess, Activate: api.ActivateNow,
		RoomsPerProcess: &o.RoomsPerBeat, MaxProcesses: new(o.mostProcesses()), IdleTimeoutMS: new(int64(0)),
	}
}

// mostProcesses leaves space for the rooms that are being replaced, and the processes that are stopping.
func (o Options) mostProcesses() int { return 2*o.servers() + min(o.Connections, o.Rooms) + 100 }

// hostedRooms is a matchmaker that keeps a room in each slot.
type hostedRooms struct {
	*run
	slots                  []hostedSlot
	create, ready, destroy *meter.Operation
}

type hostedSlot struct {
	sync.Mutex
	// match is that of its room, and asked the last that was asked for.
	match, asked int
}

func playHosted(ctx context.Context, r *run) []result.Check {
	const fillers = 16
	h := &hostedRooms{
		run: r, slots: make([]hostedSlot, r.Rooms),
		create: r.meter.Operation("create"), ready: r.meter.Operation("ready"), destroy: r.meter.Operation("delete"),
	}
	h.startAgents()
	err := r.fill(ctx, 0, r.Rooms, r.Rooms, min(fillers, r.Connections), func() bool { return false }, func(conn *wire.Conn) func(int) error {
		return func(slot int) error { return h.replace(conn, pace.Job{Item: slot}) }
	})
	if err != nil {
		return r.unfilled(ctx, err)
	}
	plan := pace.Plan{Slots: r.Rooms, Period: matchBeats * r.Interval, Item: func(n int) (int, bool) { return n % r.Rooms, true }}
	r.startLane(ctx, plan, h.create, min(r.Connections, r.Rooms), func(conn *wire.Conn) func(pace.Job) {
		return func(job pace.Job) { _ = h.replace(conn, job) } // it has counted its failure
	})
	r.measure(ctx, r.Rooms, func() { wait.For(ctx, r.Duration) })
	return r.readBack(ctx, r.Rooms, h.compare, func(string) bool { return false })
}

// startAgents starts few machines, since usher lists each for a day after its last report.
func (h *hostedRooms) startAgents() {
	const processesPerMachine = 5000
	machines := 1 + h.mostProcesses()/processesPerMachine
	every := min(agentapi.ReportEvery, h.Interval) / 2
	// Agents outlast the load, to see their processes off.
	ctx, stop := context.WithCancel(context.WithoutCancel(h.sending))
	var agents []*simagent.Agent
	var running sync.WaitGroup
	for range machines {
		agent := simagent.New(simagent.Config{Name: h.env.name, Region: h.env.name, Places: h.mostProcesses()/machines + 1})
		agents = append(agents, agent)
		// What fails is tried again, and shows in the rooms if it lasts.
		running.Go(func() {
			for post := h.post(ctx, agent); ctx.Err() == nil; wait.For(ctx, every) {
				_ = agent.Report(post, 2*every)
			}
		})
		running.Go(func() {
			for post := h.post(ctx, agent); ctx.Err() == nil; {
				if _, err := agent.Poll(post, h.timeout/2); err != nil {
					wait.For(ctx, every)
				}
			}
		})
	}
	h.report.Cleanup.Detail = fmt.Sprintf("usher lists the simulated machines (%d) as silent for a day, in the region %s. They take no rooms", machines, h.env.name)
	h.endProcesses = func() {
		for _, agent := range agents {
			agent.Close()
		}
	}
	h.endAgents = func() {
		stop()
		running.Wait()
	}
}

func (h *hostedRooms) post(ctx context.Context, agent *simagent.Agent) simagent.Post {
	conn := h.env.target.Conn(ctx)
	return func(route string, request, reply any) error {
		head := h.env.target.Head("POST", "/v1/machines/"+agent.ID+route, h.env.keys[api.RoleAgent], agentapi.TokenHeader+": "+agent.Token)
		return conn.Call(head, request, reply)
	}
}

// replace makes a slot's next room, waits until it is active, and deletes the one before.
func (h *hostedRooms) replace(conn *wire.Conn, job pace.Job) error {
	slot := &h.slots[job.Item]
	slot.Lock()
	defer slot.Unlock()
	call := func(method, route string, request, reply any) error {
		return conn.Call(h.env.target.Head(method, h.env.path(job.Item%h.Fleets)+"/rooms"+route, h.env.keys[api.RoleMatchmaker]), request, reply)
	}
	slot.asked++
	name := farm.Name(job.Item, slot.asked)
	err := call("POST", "", api.RoomRequest{Region: h.env.name, Name: name}, nil)
	h.create.Record(job, string(wire.CodeOf(err)))
	if err == nil {
		var connection api.Connection
		err = call("GET", fmt.Sprintf("/%s/connection?wait_ms=%d", name, h.timeout.Milliseconds()*9/10), nil, &connection)
		if err == nil && connection.Status != api.StatusActive {
			err = wire.ErrTimeout.Errorf("room %s is still %s", name, connection.Status)
		}
	}
	if h.ready.Record(job, string(wire.CodeOf(err))); err != nil {
		if !errors.Is(err, api.ErrNoCapacity) {
			_ = call("DELETE", "/"+name, nil, nil) // it may have been made; if it stays, the count shows it
		}
		return err
	}
	old := slot.match
	if slot.match = slot.asked; old == 0 {
		h.owed.Add(1)
		return nil
	}
	job.Due = pace.Now()
	err = call("DELETE", "/"+farm.Name(job.Item, old), nil, nil)
	h.destroy.Record(job, string(wire.CodeOf(err)))
	return err
}

func (h *hostedRooms) compare(ctx context.Context, room int) error {
	slot := &h.slots[room]
	slot.Lock()
	defer slot.Unlock()
	name := farm.Name(room, slot.match)
	got, err := h.env.admin.Room(ctx, fleetName(room%h.Fleets), name)
	switch {
	case err != nil:
		return fmt.Errorf("room %s: %w", name, err)
	case got.Status != api.StatusActive || got.Region != h.env.name || got.Connect.Port == 0:
		return fmt.Errorf("room %s is %s in region %q, at port %d", name, got.Status, got.Region, got.Connect.Port)
	case got.Heartbeat != api.HeartbeatFresh:
		h.stale.add("room %s is %s", name, got.Heartbeat)
	}
	return nil
}
