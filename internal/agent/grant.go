package agent

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

// accept takes on a new process, or refuses it. Usher hears of it only once its record is saved.
func (a *Agent) accept(order agentapi.Order) {
	p := a.newProcess(a.newRecord(order))
	p.Deployment, p.Rooms, p.Warm = order.Start.Deployment, order.Start.Rooms, len(order.Start.Rooms) == 0
	p.Key = agentapi.ProcessKey(p.Env, p.Fleet, p.ID, rand.Text())
	p.AppSecret, p.Saved, p.ImageDigest = order.Start.AppSecret, order.Start.Saved, order.Start.ImageDigest
	if first, found := p.firstRoom(); found {
		p.Room = first.Name
	}
	var err error
	if pod := a.config.pod; pod != nil {
		p.Key, p.Ports, p.Holding = pod.Key, pod.Ports, true
	} else {
		err = a.grant(p)
	}
	if err == nil {
		if err = errors.Join(makeDir(p.dir, passable), a.writeRooms(p, p.Rooms), a.save(p)); err != nil {
			err = fmt.Errorf("the agent cannot write to its data folder: %w", err)
			a.release(p)
		}
	}
	if err != nil {
		p.log.Warn().Err(err).Msg("a process is refused")
		a.enterEnded(p, failure(agentapi.FailureRefused, err.Error()))
		return
	}
	closing := false
	a.announce(p, func() { a.processes[p.ID], closing = p, a.closing })
	if closing {
		a.stop(p, 0)
	}
	a.tasks.Go(func() { a.runToEnd(p, func() {}) })
}

func (a *Agent) newRecord(order agentapi.Order) record {
	return record{Version: formatVersion, Env: order.Env, Fleet: order.Fleet, ID: order.Process, Runtime: a.config.Runtime}
}

// enterEnded adds a process that never ran, to be reported and to make a repeated start mean nothing.
func (a *Agent) enterEnded(p *process, end *ending) {
	p.End = end
	a.trySave(p)
	a.announce(p, func() { a.processes[p.ID] = p })
}

// grant gives a process its ports, CPU and memory, or says what is short.
func (a *Agent) grant(p *process) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	d, has := p.Deployment, a.machine()
	switch {
	case a.closing:
		return errors.New("the machine is stopping all its game servers")
	case d.CPU > has.CPU.Free:
		return fmt.Errorf("it needs %g cores, and the machine has %g of %g free (--cpu)", d.CPU, has.CPU.Free, a.config.CPU)
	case float64(d.MemoryMB) > has.MemoryMB.Free:
		return fmt.Errorf("it needs %d MB of memory, and the machine has %.0f of %d free (--memory-mb)", d.MemoryMB, has.MemoryMB.Free, a.config.MemoryMB)
	}
	wanted := WantedPorts(&d)
	public := a.ports.grant(wanted)
	if public == nil {
		return fmt.Errorf("too few ports: it needs %d, and %s has %d free, with %d held by other programs (--ports)",
			len(wanted), a.config.Ports, len(a.ports.free), len(a.ports.strangers))
	}
	ports := PortsOf(wanted, public, p.Runtime)
	if err := a.grantBehind(ports); err != nil {
		a.releasePorts(ports)
		return err
	}
	ports[0].Outside = ports[0].Behind == 0 && !IsLoopback(a.config.PublicHost)
	p.Ports, p.Holding = ports, true
	return nil
}

// release takes back what was granted, once nothing is left of a process.
func (a *Agent) release(p *process) {
	if err := os.RemoveAll(a.folder.path(roomsDir, p.ID)); err != nil {
		p.log.Warn().Err(err).Msg("a rooms file cannot be removed")
	}
	a.savingPorts.Lock()
	defer a.savingPorts.Unlock()
	saved := savedPorts{Version: formatVersion}
	a.locked(func() {
		a.releasePorts(p.Ports)
		p.Holding, p.Spec = false, nil
		saved.Free = slices.Concat(a.ports.free, a.ports.strangers)
	})
	a.reportDue.raise()
	if err := a.folder.replace(a.folder.path(portsFile), encode(saved), secret); err != nil {
		p.log.Warn().Err(err).Msg("the order of the free ports cannot be saved")
	}
}

// machine is what the agent says of itself. It needs the lock.
func (a *Agent) machine() agentapi.Machine {
	m := agentapi.Machine{
		Region: a.config.Region, Runtime: a.config.Runtime, Host: a.config.PublicHost, Protocol: agentapi.Protocol,
		PingPort: a.pingPort, PingURL: a.pingURL(), Fleets: []string{}, Ports: a.ports.usage(),
	}
	var cpu, memory float64
	fleets := map[[2]string]bool{}
	for _, p := range a.processes {
		if p.Holding {
			cpu += p.Deployment.CPU
			memory += float64(p.Deployment.MemoryMB)
		}
		if p.End == nil {
			m.Processes++
			m.Load.CPU, m.Load.MemoryMB = m.Load.CPU+p.sample.cores, m.Load.MemoryMB+p.sample.memoryMB
			fleets[[2]string{p.Env, p.Fleet}] = true
		}
	}
	for names := range fleets {
		m.Fleets = append(m.Fleets, names[0]+"/"+names[1])
	}
	slices.Sort(m.Fleets)
	m.CPU, m.MemoryMB = share(cpu, a.config.CPU), share(memory, float64(a.config.MemoryMB))
	if a.closing {
		m.Ports.Free = 0
	}
	return m
}

// share rounds, so that ten times 0.1 cores fit into one.
func share(used, all float64) api.Usage {
	round := func(n float64) float64 { return math.Round(n*1e6) / 1e6 }
	return api.Usage{Used: round(used), Free: round(max(all-used, 0))}
}

// WantedPorts returns a deployment's ports, the main one first.
func WantedPorts(d *api.Deployment) []api.NamedPort {
	return append([]api.NamedPort{{Port: d.Port, Transport: d.Transport}}, d.ExtraPorts...)
}

// PortsOf gives each wanted port its public number.
func PortsOf(wanted []api.NamedPort, public []int, runtime api.Runtime) (ports []runner.Port) {
	for i, want := range wanted {
		port := runner.Port{Name: want.Name, Public: public[i], Inside: public[i], Transport: cmp.Or(want.Transport, api.TransportTCP)}
		if runtime != api.RuntimeProcess {
			port.Inside = cmp.Or(want.Port, port.Public)
		}
		ports = append(ports, port)
	}
	return ports
}
