package cluster

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// openPatience is how long the sidecars of one poll may take to put rooms into their files.
const openPatience = time.Second

// takeOrders calls an order done once its sidecar has it, or will. A pod may wait minutes for a node, and must not hold up the others.
func (c *Cluster) takeOrders(ctx context.Context) {
	done := []string{}
	for retry := (wait.Backoff{}); ctx.Err() == nil; {
		began := time.Now()
		orders, err := c.usher.Poll(ctx, done)
		if err != nil {
			retry.Pause(ctx)
			continue
		}
		told := len(done) > 0
		// A front end that is stopping does not wait.
		if done = c.carryOut(ctx, orders); len(done) > 0 || len(orders) == 0 && (told || time.Since(began) > 100*time.Millisecond) {
			retry = wait.Backoff{}
		} else {
			retry.Pause(ctx)
		}
	}
}

func (c *Cluster) carryOut(ctx context.Context, orders []agentapi.Order) (done []string) {
	done, opening := []string{}, map[*pod]bool{}
	c.locked(func() {
		for _, order := range orders {
			p, isDone := c.obey(ctx, order)
			if isDone {
				done = append(done, order.ID)
			}
			if p != nil && order.Do == agentapi.DoOpen && p.end == nil && p.hasBegun() {
				opening[p] = true
			}
		}
	})
	// A room is active once its order is done, and its server must know of it by then.
	patience, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	for p := range opening {
		for waits := true; waits && patience.Err() == nil; {
			c.locked(func() {
				waits = slices.ContainsFunc(p.orders, func(o agentapi.Order) bool { return o.Do == agentapi.DoOpen })
			})
			if waits {
				wait.ForOr(patience, openPatience, p.obeyed)
			}
		}
	}
	return done
}

// obey needs the lock.
func (c *Cluster) obey(ctx context.Context, order agentapi.Order) (p *pod, done bool) {
	// The id becomes the name of a folder.
	if p = c.pods[order.Process]; limits.CheckName(order.Process) != nil || p != nil && (p.env != order.Env || p.fleet != order.Fleet) {
		return nil, true
	}
	switch {
	case order.Do == agentapi.DoStart && order.Start != nil && p == nil:
		c.start(ctx, order)
	case order.Do == agentapi.DoLogs && order.Logs != nil:
		c.tasks.Go(func() { c.answerLogs(ctx, p, order) })
	case order.Do == agentapi.DoInput && (p == nil || p.end != nil || !p.hasBegun()):
		refusal := agentapi.LogChunk{Order: order.ID, Refusal: "its server does not run"}
		c.tasks.Go(func() { _ = c.usher.SendLogs(ctx, refusal) }) // or its caller times out
	case p == nil && (order.Do == agentapi.DoOpen || order.Do == agentapi.DoStop || order.Do == agentapi.DoReport):
		c.finish(c.add(ctx, order.Env, order.Fleet, order.Process, nil), failed(agentapi.FailureLost, "its pod is gone"))
		return nil, order.Do != agentapi.DoOpen
	case p == nil, order.Do == agentapi.DoStart:
	case p.end != nil:
		// To call the opening done would make the room active.
		return p, p.reported || order.Do != agentapi.DoOpen
	case order.Do == agentapi.DoStop && !p.hasBegun():
		c.finish(p, failed(agentapi.FailureLost, "it was stopped before it ran"))
	default:
		if p.pass(order); order.Do == agentapi.DoOpen {
			p.openedAt = time.Now()
			p.protect(true)
		}
	}
	return p, true
}

// start needs the lock.
func (c *Cluster) start(ctx context.Context, order agentapi.Order) {
	uses := map[int]int{}
	for _, p := range c.pods {
		for _, port := range p.ports {
			if !p.deleted {
				uses[port]++
			}
		}
	}
	d := &order.Start.Deployment
	wanted := agent.WantedPorts(d)
	public, _ := agent.GrantPorts(wanted, func(offsets ...int) []int { return c.takePorts(uses, offsets...) })
	cause := agentapi.NotInPod(d)
	if public == nil {
		cause = "it has more ports than fit into --ports " + c.config.Ports
	}
	if cause != "" {
		c.finish(c.add(ctx, order.Env, order.Fleet, order.Process, nil), failed(agentapi.FailureStart, cause))
		return
	}
	p := c.add(ctx, order.Env, order.Fleet, order.Process, &agent.Pod{
		Start: order, Key: agentapi.ProcessKey(order.Env, order.Fleet, order.Process, rand.Text()), Token: c.tokenOf(order.Process),
		Ports: agent.PortsOf(wanted, public, api.RuntimeKubernetes), Region: c.config.Region, AgentURL: c.config.SidecarURL, ProcessURL: c.config.ProcessURL,
	})
	p.ports = public
	wait.Wake(c.changed)
}
