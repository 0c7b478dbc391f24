//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	hostedFleet, hostedRegion = "arena", "Frankfurt"
	// patience is for what should take a moment, on a machine that may be very busy.
	patience = time.Minute

	placementsPerRun      = 100
	processCPU, processMB = 0.25, 256
)

func placementMeasures() []measure {
	in := func(name string, roomsPerProcess int) measure {
		return measure{name, func(r *rig) ([]row, error) { return measurePlacement(r, name, roomsPerProcess) }}
	}
	return []measure{in("Placement in a new process", 1), in("Placement in a process with space", 4)}
}

// pool is simulated machines with a Redis and a front end of their own, since all fleets of one Redis share its machines.
type pool struct {
	*rig
	operator *client.Client
	machines map[string]*simulated
	size     int
	shared   bool
	reported time.Time
}

func measurePlacement(r *rig, name string, roomsPerProcess int) ([]row, error) {
	var pools [2]*pool
	for i, size := range []int{r.processes, r.processes / 10} {
		own, err := startFront(r.ctx, r.options)
		if err != nil {
			return nil, err
		}
		defer own.close()
		pools[i] = &pool{rig: own, machines: map[string]*simulated{}, size: size, shared: roomsPerProcess > 1}
		if err := pools[i].populate(roomsPerProcess); err != nil {
			return nil, err
		}
	}

	var answers, work [2][]float64
	for range r.runs {
		var runAnswers, runWork [2][]float64
		for turn := range 2 * placementsPerRun {
			i := turn % 2
			answerMS, redisMS, err := pools[i].place()
			if err != nil {
				return nil, err
			}
			runAnswers[i], runWork[i] = append(runAnswers[i], answerMS), append(runWork[i], redisMS)
		}
		for i, p := range pools {
			answers[i], work[i] = append(answers[i], median(runAnswers[i])), append(work[i], median(runWork[i]))
			fmt.Fprintf(os.Stderr, "  %d processes: answer %.2f ms, Redis %.2f ms\n", p.size, median(runAnswers[i]), median(runWork[i]))
		}
	}
	small := "at " + thousands(float64(pools[1].size)) + " processes"
	return []row{
		costRow(name+": time to the answer", small, answers[0], answers[1]),
		costRow(name+": Redis's time", small, work[0], work[1]),
	}, cmp.Or(pools[0].checkSize(), pools[1].checkSize())
}

// populate fills a fleet whose processes stay fresh with no reports.
func (p *pool) populate(roomsPerProcess int) (err error) {
	if p.operator, err = p.clientWith(p.adminKey); err != nil {
		return err
	}
	hour := time.Hour.Milliseconds()
	key, keyErr := p.newKey(api.RoleAgent)
	_, fleetErr := p.operator.UpdateFleet(p.ctx, hostedFleet, api.FleetUpdate{StaleAfterMS: &hour, RemoveAfterMS: &hour})
	deployment, err := p.operator.Deploy(p.ctx, hostedFleet, api.DeploymentRequest{
		Command: []string{"/simulated"}, Activate: api.ActivateNow, CPU: processCPU, MemoryMB: processMB,
		RoomsPerProcess: &roomsPerProcess, MaxProcesses: new(2 * p.size),
	})
	for err = cmp.Or(keyErr, fleetErr, err); err == nil && len(p.machines) < p.size/processesPerMachine; {
		machine := p.newSimulated(key, hostedFleet)
		p.machines[machine.id], err = machine, machine.populate(deployment)
	}
	if err != nil {
		return err
	}
	return p.checkSize()
}

func (p *pool) checkSize() error {
	got, err := p.operator.Fleet(p.ctx, hostedFleet)
	if err == nil && (got.Processes != p.size || got.Rooms != p.size || got.StaleRooms != 0) {
		err = fmt.Errorf("the pool of %d has %d processes and %d rooms, %d of them stale", p.size, got.Processes, got.Rooms, got.StaleRooms)
	}
	return err
}

// place makes a room and takes it away again. It returns how long the request took, and Redis's time until the room was active.
func (p *pool) place() (answerMS, redisMS float64, err error) {
	if err := p.keepAlive(); err != nil {
		return 0, 0, err
	}
	var room api.Room
	decidingMS, err := p.scriptTime(func() (err error) {
		began := time.Now()
		room, err = p.operator.CreateRoom(p.ctx, hostedFleet, api.RoomRequest{Region: hostedRegion})
		answerMS = msSince(began)
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	process, err := p.operator.Process(p.ctx, hostedFleet, room.Instance)
	if err != nil {
		return 0, 0, err
	}
	machine := p.machines[process.Machine]
	if known := machine.processes[process.ID] != nil; known != p.shared {
		return 0, 0, fmt.Errorf("room %s went to the wrong kind of process: %+v", room.Name, process)
	}
	orderingMS, err := p.scriptTime(machine.obey)
	if err != nil {
		return 0, 0, err
	}
	if room, err = p.operator.Room(p.ctx, hostedFleet, room.Name); err == nil && room.Status != api.StatusActive {
		err = fmt.Errorf("room %s is %s, though its agent has carried out every order", room.Name, room.Status)
	}
	return answerMS, decidingMS + orderingMS, cmp.Or(err, p.operator.DeleteRoom(p.ctx, hostedFleet, room.Name), machine.obey())
}

// keepAlive has the machines report when they are due, between placements.
func (p *pool) keepAlive() error {
	if time.Since(p.reported) < agentapi.ReportEvery {
		return nil
	}
	for _, machine := range p.machines {
		if err := machine.report(); err != nil {
			return err
		}
	}
	p.reported = time.Now()
	return nil
}

// scriptTime returns the ms that Redis spends in scripts while something is done.
func (p *pool) scriptTime(do func() error) (float64, error) {
	if err := cmp.Or(p.client.ConfigResetStat(p.ctx).Err(), do()); err != nil {
		return 0, err
	}
	info := p.client.InfoMap(p.ctx, "Commandstats")
	var calls, microseconds float64
	// A script's first call is an EVAL, and falls out of the median.
	if _, err := fmt.Sscanf(info.Item("Commandstats", "cmdstat_evalsha"), "calls=%g,usec=%g,", &calls, &microseconds); err != nil {
		return 0, fmt.Errorf("reading Redis's time in scripts: %w", cmp.Or(info.Err(), err))
	}
	return microseconds / 1000, nil
}
