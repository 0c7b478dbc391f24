//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/loadtest/simagent"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	hostedFleet, hostedRegion = "arena", "Frankfurt"

	processesPerMachine   = 100
	processCPU, processMB = 0.25, 256
)

// pool is simulated machines with a Redis and a front end of their own, since all fleets of one Redis share its machines.
type pool struct {
	*rig
	agentKey string
	machines map[string]*simagent.Agent
	reported time.Time
}

// startPool starts one with no machine, whose front end has these flags.
func startPool(r *rig, flags ...string) *pool {
	own := r.another()
	own.startUsher(flags...)
	return &pool{rig: own, agentKey: own.newKey(api.RoleAgent), machines: map[string]*simagent.Agent{}}
}

// deploy makes a fleet whose processes stay fresh with no reports.
func (p *pool) deploy(fleet string, wanted api.DeploymentRequest) api.Deployment {
	must.Get(p.operator.UpdateFleet(p.ctx, fleet, neverStale(defaultHold)))
	wanted.Command = []string{"/simulated"}
	return must.Get(p.operator.Deploy(p.ctx, fleet, wanted))
}

func (p *pool) addMachine() *simagent.Agent {
	machine := simagent.New(simagent.Config{Name: "simulated", Region: hostedRegion, Places: 2 * processesPerMachine, CPU: processCPU, MemoryMB: processMB})
	p.machines[machine.ID] = machine
	return machine
}

// post makes a machine's calls. usher must accept every process that it reports.
func (p *pool) post(machine *simagent.Agent) simagent.Post {
	return func(route string, request, reply any) error {
		body, err := json.Marshal(request)
		if err == nil {
			err = p.call("POST", p.front+"/v1/machines/"+machine.ID+route, p.agentKey, body, reply, [2]string{agentapi.TokenHeader, machine.Token})
		}
		if rulings, is := reply.(*agentapi.ReportReply); is {
			for _, ruling := range rulings.Processes {
				if ruling.Verdict != agentapi.VerdictKeep {
					return fmt.Errorf("the verdict on a process of machine %s is %s", machine.ID, ruling.Verdict)
				}
			}
		}
		return err
	}
}

// obey has a machine carry out orders until there are none.
func (p *pool) obey(machine *simagent.Agent) {
	p.poll(0, patience, "orders keep coming", func() bool { return must.Get(machine.Poll(p.post(machine), 0)) == 0 })
}

// keepAlive has the machines report when they are due. It is called between the timed parts.
func (p *pool) keepAlive() {
	if time.Since(p.reported) < agentapi.ReportEvery {
		return
	}
	for _, machine := range p.machines {
		check(machine.ReportMachine(p.post(machine)))
	}
	p.reported = time.Now()
}
