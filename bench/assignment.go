//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const assignmentsPerRun = 100

// assignmentMeasures time the choice of a process for a room, which the API calls its placement.
func assignmentMeasures() []measure {
	in := func(name string, roomsPerProcess int) measure {
		return measure{name, func(r *rig) []row { return measureAssignment(r, name, roomsPerProcess) }}
	}
	return []measure{in("Placement in a new process", 1), in("Placement in a process with space", 4)}
}

// busyPool has size processes, each with one room.
type busyPool struct {
	*pool
	size, roomsPerProcess int
}

func measureAssignment(r *rig, name string, roomsPerProcess int) []row {
	var pools [2]busyPool
	for i, size := range []int{r.processes, r.processes / 10} {
		pools[i] = busyPool{startPool(r), size, roomsPerProcess}
		pools[i].populate()
	}
	var answers, work [2][]float64
	for range r.runs {
		var runAnswers, runWork [2][]float64
		for n := range 2 * assignmentsPerRun {
			i := n % 2
			answerMS, redisMS := pools[i].assign()
			runAnswers[i], runWork[i] = append(runAnswers[i], answerMS), append(runWork[i], redisMS)
		}
		for i, p := range pools {
			answers[i], work[i] = append(answers[i], median(runAnswers[i])), append(work[i], median(runWork[i]))
			fmt.Fprintf(os.Stderr, "  %d processes: answer %.2f ms, Redis %.2f ms\n", p.size, median(runAnswers[i]), median(runWork[i]))
		}
	}
	pools[0].checkSize()
	pools[1].checkSize()
	small := "at " + thousands(float64(pools[1].size)) + " processes"
	return []row{
		costRow(name+": time to the answer", small, answers[0], answers[1]),
		costRow(name+": Redis's time", small, work[0], work[1]),
	}
}

func (p busyPool) populate() {
	deployment := p.deploy(hostedFleet, api.DeploymentRequest{
		Activate: api.ActivateNow, CPU: processCPU, MemoryMB: processMB, RoomsPerProcess: &p.roomsPerProcess, MaxProcesses: new(2 * p.size),
	})
	for len(p.machines) < p.size/processesPerMachine {
		orders := make([]agentapi.Order, processesPerMachine)
		for i := range orders {
			id := record.NewProcessID()
			room := api.HostedRoom{Name: "in-" + id, Session: record.NewSession(), Capacity: deployment.Capacity}
			orders[i] = agentapi.Order{Env: "bench", Fleet: hostedFleet, Process: id, Start: &agentapi.Start{Deployment: deployment, Rooms: []api.HostedRoom{room}}}
		}
		machine := p.addMachine()
		check(machine.Restore(p.post(machine), orders))
	}
	p.checkSize()
}

func (p busyPool) checkSize() {
	got := must.Get(p.operator.Fleet(p.ctx, hostedFleet))
	if got.Processes != p.size || got.Rooms != p.size || got.StaleRooms != 0 {
		failf("the pool of %d has %d processes and %d rooms, %d of them stale", p.size, got.Processes, got.Rooms, got.StaleRooms)
	}
}

// assign makes a room and takes it away again. It returns how long the request took, and Redis's time until the room was active.
func (p busyPool) assign() (answerMS, redisMS float64) {
	p.keepAlive()
	var room api.Room
	decidingMS := p.scriptTime(func() {
		began := time.Now()
		room = must.Get(p.operator.CreateRoom(p.ctx, hostedFleet, api.RoomRequest{Region: hostedRegion}))
		answerMS = msSince(began)
	})
	process := must.Get(p.operator.Process(p.ctx, hostedFleet, room.Instance))
	machine := p.machines[process.Machine]
	if shared := p.roomsPerProcess > 1; machine.Has(process.ID) != shared {
		failf("room %s went to the wrong kind of process: %+v", room.Name, process)
	}
	orderingMS := p.scriptTime(func() { p.obey(machine) })
	if room = must.Get(p.operator.Room(p.ctx, hostedFleet, room.Name)); room.Status != api.StatusActive {
		failf("room %s is %s, though its agent has carried out every order", room.Name, room.Status)
	}
	check(p.operator.DeleteRoom(p.ctx, hostedFleet, room.Name))
	p.obey(machine)
	return answerMS, decidingMS + orderingMS
}

// scriptTime returns the ms that Redis spends in scripts while something is done.
func (p busyPool) scriptTime(do func()) float64 {
	check(p.client.ConfigResetStat(p.ctx).Err())
	do()
	info := p.client.InfoMap(p.ctx, "Commandstats")
	var calls, microseconds float64
	// A script's first call is an EVAL, and falls out of the median.
	if _, err := fmt.Sscanf(info.Item("Commandstats", "cmdstat_evalsha"), "calls=%g,usec=%g,", &calls, &microseconds); err != nil {
		failf("reading Redis's time in scripts: %w", cmp.Or(info.Err(), err))
	}
	return microseconds / 1000
}
