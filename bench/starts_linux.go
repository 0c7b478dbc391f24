package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/registry/api"
)

// startsPerRun is for plain processes. A container takes so long that a run has one.
const startsPerRun = 5

// starting is a way for a room to come by its process.
type starting struct {
	name string
	sdk  bool
	// warm keeps one process ready, and shared keeps one running with a player in another room.
	warm, shared bool
	mostMS       float64
}

func startMeasures() []measure {
	var measures []measure
	add := func(s starting, run func(starting, *rig) ([]row, error)) {
		on, off := s, s
		on.name, on.sdk, off.name = s.name+", SDK on", true, s.name+", SDK off"
		for _, s := range []starting{on, off} {
			measures = append(measures, measure{s.name, func(r *rig) ([]row, error) { return run(s, r) }})
		}
	}
	add(starting{name: "Room in a new plain process", mostMS: 100}, starting.measurePlain)
	add(starting{name: "Room in a warm process", warm: true, mostMS: 10}, starting.measurePlain)
	add(starting{name: "Room in a running process", shared: true, mostMS: 10}, starting.measurePlain)
	add(starting{name: "Room in a new container"}, starting.measureContainer)
	return measures
}

func (s starting) measurePlain(r *rig) ([]row, error) {
	command, err := r.plainGame(s.sdk)
	if err != nil {
		return nil, err
	}
	h, err := r.startHost("--ports", plainPorts)
	if err != nil {
		return nil, err
	}
	defer h.close()
	wanted := api.DeploymentRequest{Command: command}
	var alone side
	switch {
	case s.warm:
		wanted.Warm = map[string]int{hostedRegion: 1}
	case s.shared:
		wanted.RoomsPerProcess = new(4)
	default:
		alone = func() (float64, error) { return r.startAlone(command) }
	}
	if err := h.deploy(wanted); err != nil {
		return nil, err
	}
	ours, theirs, err := s.sample(h, r.runs*startsPerRun, alone)
	if err != nil {
		return nil, err
	}
	return []row{delayRow(s.name, "the game alone", ours, theirs, s.mostMS)}, nil
}

// sample times so many rooms, each after the yardstick if there is one. One more goes first, to fill the caches.
func (s starting) sample(h *host, count int, yardstick side) (ours, theirs []float64, err error) {
	processes, rooms := 0, 0
	if s.warm {
		processes = 1
	} else if s.shared {
		resident, err := h.enter("resident", s.sdk)
		if err != nil {
			return nil, nil, err
		}
		defer resident.conn.Close()
		processes, rooms = 1, 1
	}
	for i := range count + 1 {
		running, err := h.settle(processes, rooms)
		if err != nil {
			return nil, nil, err
		}
		if yardstick != nil {
			their, err := yardstick()
			if err != nil {
				return nil, nil, fmt.Errorf("yardstick: %w", err)
			}
			theirs = append(theirs, their)
		}
		v, err := h.enter(fmt.Sprint("match-", i), s.sdk)
		if err != nil {
			return nil, nil, err
		} else if err := cmp.Or(v.conn.Close(), h.matchmaker.DeleteRoom(h.ctx, hostedFleet, v.room.Name)); err != nil {
			return nil, nil, err
		} else if processes > 0 && !running[v.room.Instance] {
			return nil, nil, fmt.Errorf("room %s went to %s, and not to the process that was ready", v.room.Name, v.room.Instance)
		}
		ours = append(ours, v.ms)
	}
	if yardstick != nil {
		theirs = theirs[1:]
	}
	fmt.Fprintf(os.Stderr, "  usher %.1f ms\n", ours[1:])
	_, err = h.settle(processes, rooms)
	return ours[1:], theirs, err
}

// startAlone times the game's own start, until a player is inside.
func (r *rig) startAlone(command []string) (float64, error) {
	port, err := redisproc.FreePort()
	if err != nil {
		return 0, err
	}
	game := exec.Command(command[0], command[1:]...)
	game.Env = []string{"PORT=" + port}
	began := time.Now()
	if err := game.Start(); err != nil {
		return 0, err
	}
	defer func() { _, _ = game.Process.Kill(), game.Wait() }() // it ends by being killed
	return r.knock(port, began)
}
