package agent

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/helper"
	"github.com/usher-rooms/usher/internal/agent/pipe"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/sidecar"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// openEndpoint chooses where a server that is about to start finds the Agones SDK. A plain process's ports
// are open from now on. A container has no network yet, and its SDK waits, as it must for Agones's own sidecar.
func (a *Agent) openEndpoint(p *process) (listeners []net.Listener, err error) {
	endpoint := agones.Endpoint{Ports: agones.DefaultPorts}
	switch {
	case !p.Deployment.Agones:
		return nil, nil
	case p.Runtime == api.RuntimeContainer:
		err = sidecar.InNetworkOf(os.Getpid(), func() error { return nil })
	case p.Runtime == api.RuntimeKubernetes:
		endpoint, err = agones.Listen(endpoint.Ports)
	default:
		endpoint, err = agones.Listen(agones.Ports{})
	}
	if err != nil {
		return nil, runner.MachineFault(err)
	}
	a.locked(func() { p.Agones = endpoint.Ports })
	return endpoint.Listeners, nil
}

// startSidecar opens the ports itself if it is given no listeners.
func (a *Agent) startSidecar(p *process, running runner.Process, listeners []net.Listener) error {
	r, pid := a.recordOf(p), running.Root().PID
	if pid == 0 {
		return nil
	}
	job := sidecar.Job{
		Config: agones.Config{Name: r.ID, Env: r.Env, Fleet: r.Fleet, Region: a.config.Region, Address: a.config.PublicHost, Capacity: r.Deployment.Capacity},
		URL:    a.processURL(), Key: r.Key, Dir: p.dir, RoomsFile: a.folder.path(roomsDir, r.ID, runner.RoomsFile), Server: pid,
	}
	if r.Runtime == api.RuntimeProcess {
		job.Caller = pid
	}
	for _, port := range r.Ports {
		job.Ports = append(job.Ports, api.NamedPort{Name: port.Name, Port: port.Public})
	}
	if listeners != nil {
		return sidecar.Start(job, listeners)
	}
	listen := func() error {
		endpoint, err := agones.Listen(r.Agones)
		listeners = endpoint.Listeners
		return err
	}
	var err error
	if r.Runtime == api.RuntimeContainer {
		err = sidecar.InNetworkOf(pid, listen)
	} else {
		err = listen()
	}
	defer helper.Close(listeners)
	if err != nil {
		return err
	}
	return sidecar.Start(job, listeners)
}

// keepSidecar starts a server's sidecar again if that ends, and follows what the server tells it.
func (a *Agent) keepSidecar(ctx context.Context, p *process, running runner.Process) {
	if !p.Deployment.Agones {
		return
	}
	// Without the pipe, news takes until the next look.
	told := make(chan struct{}, 1)
	if news, err := pipe.Make(filepath.Join(p.dir, sidecar.NewsPipe)); err == nil {
		defer news.Close()
		go func() {
			for bytes, err := make([]byte, 64), error(nil); err == nil; _, err = news.Read(bytes) {
				wait.Wake(told)
			}
		}()
	}
	for pause := time.Duration(0); wait.ForOr(ctx, pause, told); pause = lookEvery {
		var err error
		if !sidecar.Process.Runs(p.dir) {
			err = a.startSidecar(p, running, nil)
		}
		a.locked(func() { p.signs.noSidecar = err })
		if a.readSidecar(p) {
			a.look(p)
			a.announce(p, func() {})
		}
	}
}

// readSidecar reports whether the server has said anything new.
func (a *Agent) readSidecar(p *process) (isNew bool) {
	if !p.Deployment.Agones {
		return false
	}
	status, err := sidecar.Status(p.dir)
	if err != nil {
		return false
	}
	a.locked(func() { isNew, p.signs.said = p.signs.said != status, status })
	if status.Done {
		a.stop(p, 0)
	}
	return isNew
}

// processURL is where a helper reaches usher with its process's key.
func (a *Agent) processURL() string {
	if a.config.pod != nil {
		return a.config.ProcessURL
	}
	return a.config.URL
}
