package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// report tells usher of the cluster, and of the pods that have not begun or have ended.
func (c *Cluster) report(ctx context.Context) error {
	report, pods := agentapi.Report{Processes: []agentapi.ProcessReport{}}, []*pod{}
	c.locked(func() {
		for _, p := range c.pods {
			switch waiting := c.judge(p); {
			case len(pods) == agentapi.ProcessesInReport/2:
			case waiting != "":
				report.Processes = append(report.Processes, agentapi.ProcessReport{Env: p.env, Fleet: p.fleet, ID: p.id, Status: api.ProcessStarting, Waiting: waiting})
				pods = append(pods, p)
			case p.end != nil && !p.reported && p.log.isComplete():
				report.Processes, pods = append(report.Processes, *p.end), append(pods, p)
			}
		}
		c.described = c.machine()
		report.Machine = c.described
	})
	for i, p := range pods {
		if r := &report.Processes[i]; r.Status == api.ProcessStopped && (r.ExitCode == nil || *r.ExitCode != 0 || !r.Bound) {
			r.LogTail = logfile.Tail(p.log.dir)
		}
	}
	reply, err := c.usher.Report(ctx, report)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keepsLogs = reply.KeepsLogs
	for i, p := range pods {
		switch verdict := reply.Processes[i].Verdict; {
		case verdict == agentapi.VerdictRetry:
		case report.Processes[i].Status == api.ProcessStopped:
			p.reported = true
			wait.Wake(p.changed)
		case verdict != agentapi.VerdictKeep && !p.hasBegun():
			c.finish(p, failed(agentapi.FailureLost, "it was stopped before it ran"))
		}
	}
	return nil
}

// machine is the cluster as usher is told of it. What is free is that of its present nodes, and limits nothing. It needs the lock.
func (c *Cluster) machine() agentapi.Machine {
	m := agentapi.Machine{Region: c.config.Region, Runtime: api.RuntimeKubernetes, Host: c.namespace, Protocol: agentapi.Protocol, Unable: c.described.Unable}
	low, high, _ := agent.ParsePorts(c.config.Ports) // Check has parsed them
	for _, found := range c.nodes.List() {
		if node := found.(*corev1.Node); !isLeaving(node) {
			m.CPU.Free += node.Status.Allocatable.Cpu().AsApproximateFloat64()
			m.MemoryMB.Free += float64(node.Status.Allocatable.Memory().Value() >> 20)
			m.Ports.Free += float64(high - low + 1)
		}
	}
	take := func(usage *api.Usage, amount float64) {
		usage.Used, usage.Free = usage.Used+amount, max(usage.Free-amount, 0)
	}
	fleets := map[string]bool{}
	for _, p := range c.pods {
		if p.end != nil {
			continue
		}
		m.Processes, fleets[p.env+"/"+p.fleet] = m.Processes+1, true
		m.Load.CPU, m.Load.MemoryMB = m.Load.CPU+p.load.CPU, m.Load.MemoryMB+p.load.MemoryMB
		if take(&m.Ports, float64(len(p.ports))); p.object == nil || p.object.Spec.NodeName == "" {
			m.Waiting++
			continue
		}
		for _, container := range p.object.Spec.Containers {
			take(&m.CPU, container.Resources.Requests.Cpu().AsApproximateFloat64())
			take(&m.MemoryMB, float64(container.Resources.Requests.Memory().Value()>>20))
		}
	}
	m.Fleets = slices.AppendSeq([]string{}, maps.Keys(fleets))
	return m
}

// relay passes a sidecar's report of its process on, with what only this agent knows.
func (c *Cluster) relay(ctx context.Context, p *pod, r agentapi.ProcessReport) (agentapi.Ruling, error) {
	stopped := r.Status == api.ProcessStopped
	// A container that has ended by itself gets its exit code from Kubernetes, once the sidecar has ended too.
	leftToPod := stopped && r.Failure == agentapi.FailureLost && r.AgeMS > 0 && r.Saved == nil
	report := agentapi.Report{}
	c.locked(func() {
		node := c.nodeOf(p.object)
		r.Env, r.Fleet, r.ID, r.Host, r.Drained = p.env, p.fleet, p.id, addressOf(node), isLeaving(node)
		p.ran, p.wasReady = p.ran || r.AgeMS > 0, p.wasReady || r.Bound
		r.Waiting, p.load = c.judge(p), api.Load{CPU: r.CPU, MemoryMB: r.MemoryMB}
		// One that stops may still be saving its world.
		if hasMatch := len(r.Rooms) > 0 || r.Withheld; hasMatch || r.Status == api.ProcessRunning && time.Since(p.openedAt) > time.Minute {
			p.protect(hasMatch)
		}
		if !slices.Contains(c.described.Fleets, p.env+"/"+p.fleet) {
			c.described = c.machine()
		}
		report = agentapi.Report{Machine: c.described, Processes: []agentapi.ProcessReport{r}}
	})
	if leftToPod {
		return agentapi.Ruling{Verdict: agentapi.VerdictKeep}, nil
	}
	reply, err := c.usher.Report(ctx, report)
	if err != nil {
		return agentapi.Ruling{}, err
	}
	if stopped && reply.Processes[0].Verdict != agentapi.VerdictRetry {
		c.locked(func() {
			c.finish(p, r)
			p.reported = true
		})
	}
	return reply.Processes[0], nil
}

// protect needs the lock.
func (p *pod) protect(hasMatch bool) {
	if p.hasMatch == nil || *p.hasMatch != hasMatch {
		p.hasMatch = &hasMatch
		wait.Wake(p.changed)
	}
}
