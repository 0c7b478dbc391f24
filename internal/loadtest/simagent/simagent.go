// Package simagent is an agent that runs nothing. It takes orders, and reports processes that start and stop at once.
package simagent

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

// Post calls a route of the machine, such as "/report", with an agent's key and the machine's token.
type Post func(route string, request, reply any) error

// Config describes a machine. It has no echo, so it is never listed as a region for players to ping.
type Config struct {
	Name, Region string
	// Places is how many processes fit, each of which takes a port, CPU and MemoryMB.
	Places        int
	CPU, MemoryMB float64
}

// Agent speaks only when it is called on. One goroutine may poll while others report.
type Agent struct {
	ID, Token string

	config Config
	done   []string

	// mu is held through a report, since a machine sends one at a time.
	mu        sync.Mutex
	processes map[string]*process
	started   int
	closing   bool
}

type process struct {
	agentapi.ProcessReport
	// due is when it must be reported. It is zero while there is news.
	due time.Time
}

// New makes a machine that usher learns of with its first report.
func New(config Config) *Agent {
	token := rand.Text()
	return &Agent{ID: agentapi.MachineID(config.Name, token), Token: token, config: config, processes: map[string]*process{}}
}

// Poll waits for orders, carries them out, and returns how many there were. The next poll says that they are done.
func (a *Agent) Poll(post Post, wait time.Duration) (int, error) {
	var reply agentapi.Orders
	if err := post("/poll", agentapi.Poll{Done: a.done, WaitMS: wait.Milliseconds()}, &reply); err != nil {
		return 0, err
	}
	if a.done = nil; len(reply.Orders) == 0 {
		return 0, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, order := range reply.Orders {
		a.carryOut(order)
		a.done = append(a.done, order.ID)
	}
	return len(reply.Orders), a.reportDue(post, time.Time{})
}

func (a *Agent) carryOut(order agentapi.Order) {
	switch p := a.processes[order.Process]; {
	case p == nil && order.Do == agentapi.DoStart:
		a.add(order)
	case p == nil && order.Do == agentapi.DoStop:
		p = a.add(order)
		p.Status, p.Failure = api.ProcessStopped, agentapi.FailureLost
	case p == nil:
	case order.Do == agentapi.DoOpen:
		p.Rooms[order.Room.Name] = order.Room.Session
	case order.Do == agentapi.DoRemove && p.Rooms[order.Room.Name] == order.Room.Session:
		delete(p.Rooms, order.Room.Name)
	case order.Do == agentapi.DoStop:
		p.stop()
	}
}

func (a *Agent) add(order agentapi.Order) *process {
	const firstPort, ports = 10_000, 50_000
	p := &process{ProcessReport: agentapi.ProcessReport{
		Env: order.Env, Fleet: order.Fleet, ID: order.Process, Status: api.ProcessStarting,
		Port: firstPort + a.started%ports, KeyHash: agentapi.Hash(rand.Text()), Rooms: map[string]string{},
	}}
	if order.Start != nil {
		for _, room := range order.Start.Rooms {
			p.Rooms[room.Name] = room.Session
		}
	}
	a.started++
	a.processes[p.ID] = p
	return p
}

func (p *process) stop() {
	if p.Status != api.ProcessStopped {
		p.Status, p.Bound, p.ExitCode, p.due = api.ProcessStopped, true, new(0), time.Time{}
	}
}

// Restore registers running processes that usher does not know, as an agent does when Redis has lost them.
// Each is described by the order that would have started it.
func (a *Agent) Restore(post Post, orders []agentapi.Order) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, order := range orders {
		p := a.add(order)
		p.Status, p.Restore = api.ProcessRunning, order.Start
	}
	return a.reportDue(post, time.Time{})
}

// Has reports whether the machine has a process.
func (a *Agent) Has(process string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.processes[process] != nil
}

// ReportMachine tells of the machine, and of none of its processes.
func (a *Agent) ReportMachine(post Post) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.report(post, nil)
}

// Report tells of the machine, and of the processes that cannot wait for another call that comes within next.
func (a *Agent) Report(post Post, next time.Duration) error {
	if err := a.ReportMachine(post); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reportDue(post, time.Now().Add(next))
}

// Close has every process exit, and each later one as soon as it runs. The next report tells usher.
func (a *Agent) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closing = true
	for _, p := range a.processes {
		p.stop()
	}
}

// reportDue reports the processes that are due by a time, and then the news that comes of usher's verdicts.
func (a *Agent) reportDue(post Post, by time.Time) error {
	for ; ; by = (time.Time{}) {
		var due []*process
		for _, p := range a.processes {
			if !p.due.After(by) {
				due = append(due, p)
			}
		}
		if len(due) == 0 {
			return nil
		}
		for some := range slices.Chunk(due, agentapi.ProcessesInReport) {
			if err := a.report(post, some); err != nil {
				return err
			}
		}
	}
}

func (a *Agent) report(post Post, processes []*process) error {
	request := agentapi.Report{Machine: a.machine()}
	for _, p := range processes {
		request.Processes = append(request.Processes, p.ProcessReport)
	}
	var reply agentapi.ReportReply
	if err := post("/report", request, &reply); err != nil {
		return err
	}
	if len(reply.Processes) != len(processes) {
		return api.ErrInternal.Errorf("a report of %d processes got %d verdicts", len(processes), len(reply.Processes))
	}
	for i, ruling := range reply.Processes {
		p := processes[i]
		p.due, p.Restore = time.Now().Add(time.Duration(ruling.NextReportMS)*time.Millisecond), nil
		switch {
		case ruling.Verdict == agentapi.VerdictRetry:
		// To restore a process that usher does not know would hide its loss, or bring back a deleted fleet.
		case p.Status == api.ProcessStopped, ruling.Verdict == agentapi.VerdictUnknown:
			delete(a.processes, p.ID)
		case ruling.Verdict == agentapi.VerdictStop, a.closing:
			p.stop()
		case p.Status == api.ProcessStarting:
			p.Status, p.due = api.ProcessRunning, time.Time{}
		}
	}
	return nil
}

func (a *Agent) machine() agentapi.Machine {
	live, fleets := 0, map[[2]string]bool{}
	for p := range maps.Values(a.processes) {
		if p.Status != api.ProcessStopped {
			live, fleets[[2]string{p.Env, p.Fleet}] = live+1, true
		}
	}
	usage := func(each float64) api.Usage {
		return api.Usage{Used: float64(live) * each, Free: float64(max(0, a.config.Places-live)) * each}
	}
	machine := agentapi.Machine{
		Region: a.config.Region, Runtime: api.RuntimeProcess, Host: "203.0.113.1", Processes: live,
		Ports: usage(1), CPU: usage(a.config.CPU), MemoryMB: usage(a.config.MemoryMB),
	}
	for fleet := range fleets {
		machine.Fleets = append(machine.Fleets, fleet[0]+"/"+fleet[1])
	}
	return machine
}
