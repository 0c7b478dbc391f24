package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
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
	add := func(s starting, run func(starting, *rig) []row) {
		on, off := s, s
		on.name, on.sdk, off.name = s.name+", SDK on", true, s.name+", SDK off"
		for _, s := range []starting{on, off} {
			measures = append(measures, measure{s.name, func(r *rig) []row { return run(s, r) }})
		}
	}
	add(starting{name: "Room in a new plain process", mostMS: 100}, starting.measurePlain)
	add(starting{name: "Room in a warm process", warm: true, mostMS: 10}, starting.measurePlain)
	add(starting{name: "Room in a running process", shared: true, mostMS: 10}, starting.measurePlain)
	add(starting{name: "Room in a new container"}, starting.measureContainer)
	add(starting{name: "Room in a warm pod", warm: true, mostMS: 25}, starting.measurePod)
	add(starting{name: "Room in a new pod", mostMS: 500}, starting.measurePod)
	return measures
}

func (s starting) measurePlain(r *rig) []row {
	command := r.plainGame(s.sdk)
	h := r.startHost("--ports", plainPorts)
	wanted := api.DeploymentRequest{Command: command}
	var alone side
	switch {
	case s.warm:
		wanted.Warm = map[string]int{hostedRegion: 1}
	case s.shared:
		wanted.RoomsPerProcess = new(4)
	default:
		alone = func() float64 { return r.startAlone(command) }
	}
	h.deploy(wanted)
	ours, theirs := s.sample(h, r.runs*startsPerRun, alone)
	return []row{delayRow(s.name, "the game alone", ours, theirs, s.mostMS)}
}

// sample times so many rooms, each after the yardstick if there is one. One more goes first, to fill the caches.
func (s starting) sample(h *host, count int, yardstick side) (ours, theirs []float64) {
	processes, rooms := 0, 0
	if s.warm {
		processes = 1
	} else if s.shared {
		resident := h.enter("resident", s.sdk)
		defer resident.conn.Close()
		processes, rooms = 1, 1
	}
	for i := range count + 1 {
		running := h.settle(processes, rooms)
		if yardstick != nil {
			theirs = append(theirs, yardstick())
		}
		v := h.enter(fmt.Sprint("match-", i), s.sdk)
		check(v.conn.Close())
		check(h.matchmaker.DeleteRoom(h.ctx, hostedFleet, v.room.Name))
		if processes > 0 && !running[v.room.Instance] {
			failf("room %s went to %s, and not to the process that was ready", v.room.Name, v.room.Instance)
		}
		ours = append(ours, v.ms)
	}
	if yardstick != nil {
		theirs = theirs[1:]
	}
	fmt.Fprintf(os.Stderr, "  usher %.1f ms\n", ours[1:])
	h.settle(processes, rooms)
	return ours[1:], theirs
}

// startAlone times the game's own start, until a player is inside.
func (r *rig) startAlone(command []string) float64 {
	port := must.Get(redisproc.FreePort())
	game := exec.Command(command[0], command[1:]...)
	game.Env = []string{"PORT=" + port}
	began := time.Now()
	check(game.Start())
	defer func() { _, _ = game.Process.Kill(), game.Wait() }() // it ends by being killed
	return r.knock("127.0.0.1:"+port, began)
}
