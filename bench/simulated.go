//go:build unix

package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/registry/api"
)

const processesPerMachine = 100

// simulated is an agent that runs nothing, and speaks only when it is called on.
type simulated struct {
	*rig
	id, token, key, fleet string
	processes             map[string]*agentapi.ProcessReport
}

func (r *rig) newSimulated(key, fleet string) *simulated {
	token := auth.NewSecret()
	return &simulated{rig: r, id: agentapi.MachineID("simulated", token), token: token, key: key, fleet: fleet, processes: map[string]*agentapi.ProcessReport{}}
}

func (a *simulated) post(route string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return a.call("POST", a.front+"/v1/machines/"+a.id+route, a.key, body, reply, [2]string{agentapi.TokenHeader, a.token})
}

// report tells of the machine and of some processes, all of which usher must accept.
func (a *simulated) report(processes ...agentapi.ProcessReport) error {
	used := float64(len(a.processes))
	usage := func(each float64) api.Usage {
		return api.Usage{Used: used * each, Free: (2*processesPerMachine - used) * each}
	}
	var reply agentapi.ReportReply
	err := a.post("/report", agentapi.Report{Processes: processes, Machine: agentapi.Machine{
		Region: hostedRegion, Runtime: api.RuntimeProcess, Host: "203.0.113.1", Processes: len(a.processes), Fleets: []string{"bench/" + a.fleet},
		Ports: usage(1), CPU: usage(processCPU), MemoryMB: usage(processMB),
	}}, &reply)
	for i, ruling := range reply.Processes {
		if ruling.Verdict != agentapi.VerdictKeep {
			return fmt.Errorf("the verdict on %s process %s is %s", processes[i].Status, processes[i].ID, ruling.Verdict)
		}
	}
	return err
}

func (a *simulated) add(id string, rooms []api.HostedRoom) *agentapi.ProcessReport {
	p := &agentapi.ProcessReport{
		Env: "bench", Fleet: a.fleet, ID: id, Status: api.ProcessStarting,
		Port: 30000 + len(a.processes), KeyHash: agentapi.Hash(id), Rooms: map[string]string{},
	}
	for _, room := range rooms {
		p.Rooms[room.Name] = room.Session
	}
	a.processes[id] = p
	return p
}

// populate registers running processes with a room each, as an agent does when Redis has lost them.
func (a *simulated) populate(deployment api.Deployment) error {
	var reports []agentapi.ProcessReport
	for range processesPerMachine {
		id := record.NewProcessID()
		rooms := []api.HostedRoom{{Name: "in-" + id, Session: record.NewSession(), Capacity: deployment.Capacity}}
		p := a.add(id, rooms)
		p.Status = api.ProcessRunning
		reports = append(reports, *p)
		reports[len(reports)-1].Restore = &agentapi.Start{Deployment: deployment, Rooms: rooms}
	}
	return a.report(reports...)
}

// obey polls, and carries out orders until there are none.
func (a *simulated) obey() error {
	var done []string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		var reply agentapi.Orders
		if err := a.post("/poll", agentapi.Poll{Done: done}, &reply); err != nil || len(reply.Orders) == 0 {
			return err
		}
		done = nil
		for _, order := range reply.Orders {
			if err := a.carryOut(order); err != nil {
				return err
			}
			done = append(done, order.ID)
		}
	}
	return fmt.Errorf("orders keep coming: %v", done)
}

func (a *simulated) carryOut(order agentapi.Order) error {
	switch p := a.processes[order.Process]; {
	case p == nil && order.Do == agentapi.DoStart:
		p = a.add(order.Process, order.Start.Rooms)
		err := a.report(*p)
		p.Status = api.ProcessRunning
		return cmp.Or(err, a.report(*p))
	case p == nil:
	case order.Do == agentapi.DoOpen:
		p.Rooms[order.Room.Name] = order.Room.Session
	case order.Do == agentapi.DoRemove:
		delete(p.Rooms, order.Room.Name)
	case order.Do == agentapi.DoStop:
		delete(a.processes, p.ID)
		p.Status, p.Bound, p.ExitCode = api.ProcessStopped, true, new(0)
		return a.report(*p)
	}
	return nil
}
