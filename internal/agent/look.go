package agent

import (
	"context"
	"errors"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// lookEvery is the time between looks at a running process, unless its idle timeout is short.
	lookEvery = time.Second
	// freshLook is the shortest time between them.
	freshLook = 50 * time.Millisecond
)

// usage is what the looks at a process have shown.
type usage struct {
	connections int
	// busy says that the last look found a connection, or failed.
	busy bool
	// failingSince is when looks began to fail, and zero while they work.
	failingSince time.Time
	// activeAt is the last time at which it may have been in use.
	activeAt, lookedAt time.Time
}

// idle runs only to the last look, since the agent knows nothing of the time after.
func (u *usage) idle() time.Duration { return max(u.lookedAt.Sub(u.activeAt), 0) }

// note takes in a look that began at a time.
func (u *usage) note(at time.Time, status runner.PortStatus, err error) {
	wasBusy := u.busy
	if err == nil {
		u.connections, u.failingSince = status.Connections, time.Time{}
	} else if u.failingSince.IsZero() {
		u.failingSince = at
	}
	u.busy = err != nil || u.connections > 0
	// A connection that the last look saw may have closed just now.
	if u.busy || wasBusy {
		u.activeAt = at
	}
	if status.LastPacket.After(u.activeAt) {
		u.activeAt = status.LastPacket
	}
	u.lookedAt = at
}

// look looks at a process's ports, and reports whether usher must hear of what it saw.
func (a *Agent) look(p *process) (news bool) {
	p.looking.Lock()
	defer p.looking.Unlock()
	var running runner.Process
	var bound, saidReady bool
	if a.locked(func() { running, bound, saidReady = p.running, p.Bound, p.signs.said.Ready }); running == nil {
		return false
	}
	began := time.Now()
	status, err := running.Look()
	if p.Deployment.Agones {
		status.Bound, status.Misbound = saidReady, ""
	}
	// Its TLS ports open once there is a server behind them, and before usher hears of that.
	if a.tls != nil && (bound || err == nil && status.Bound) {
		err = errors.Join(err, a.keepRelay(p, running.Root().PID))
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	before, wasUnready := p.use, p.unready()
	// A server that says how many players it has is not kept awake by other packets, the agent's own among them.
	if players := p.signs.players; players != nil {
		status.Connections, status.LastPacket = *players, time.Time{}
	} else if p.Deployment.Query != "" {
		status.LastPacket = began
	}
	p.use.note(began, status, err)
	p.signs.listens, p.signs.misbound = p.signs.listens || err == nil && status.Bound, status.Misbound
	// A short failure is common: the process has just ended.
	blind := err != nil && began.Sub(p.use.failingSince) > lookEvery
	if blind {
		p.signs.misbound = "its agent cannot tell whether it has bound its port: " + err.Error()
	}
	if news = p.unready() != wasUnready; p.signs.listens && !p.Bound && p.unready() == "" {
		p.Bound, p.use.activeAt, news = true, time.Now(), true
	}
	if blind && !p.warned {
		p.warned = true
		p.log.Warn().Err(err).Msg("the ports of a process cannot be watched or served, so it counts as in use")
	}
	news = news || p.use.connections != before.connections
	p.changed = p.changed || news
	return news
}

// awaitBind looks often at first, when players wait on every millisecond, and less as a start drags on.
func (a *Agent) awaitBind(ctx context.Context, p *process) {
	for r := a.recordOf(p); !r.Bound; {
		began := time.Now()
		if a.look(p) {
			a.reportDue.raise()
		}
		if r = a.recordOf(p); r.Bound {
			a.trySave(p)
			return
		}
		// Where looks are slow, they must leave the processor to the game server.
		pause := max(time.Since(r.StartedAt)/32, 2*time.Since(began))
		if !wait.For(ctx, min(max(pause, time.Millisecond), 200*time.Millisecond)) {
			return
		}
	}
}

// lookLoop looks at all running processes in one tick, so that an idle machine wakes seldom.
func (a *Agent) lookLoop() {
	for pause := lookEvery; wait.ForOr(a.ctx, pause, a.newlyWatched); {
		pause = lookEvery
		news := false
		for _, p := range a.find(func(p *process) bool {
			if p.running == nil {
				return false
			}
			pause = min(pause, p.lookInterval())
			return p.Bound && time.Since(p.use.lookedAt) > p.lookInterval()*3/4
		}) {
			news = a.look(p) || news
		}
		if news {
			a.reportDue.raise()
		}
	}
}

func (p *process) lookInterval() time.Duration {
	if timeout := milliseconds(p.Deployment.IdleTimeoutMS); timeout > 0 {
		return min(max(timeout/10, freshLook), lookEvery)
	}
	return lookEvery
}

// needsFreshLook says that a report could have the process stopped as idle, though a player came after the last look.
func (p *process) needsFreshLook(now time.Time) bool {
	timeout := milliseconds(p.Deployment.IdleTimeoutMS)
	return p.running != nil && p.Bound && timeout > 0 &&
		now.Sub(p.use.activeAt) >= timeout && now.Sub(p.use.lookedAt) > freshLook
}
