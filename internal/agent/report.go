package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// reportLoop sends one report at a time. It calls answered after the first attempt,
// and gives up only if usher refuses the agent before it has ever taken a report.
func (a *Agent) reportLoop(answered func(), failed chan<- error) {
	welcomed := false
	for retry := (wait.Backoff{}); ; {
		sent := time.Now()
		err := a.report()
		if err != nil && !welcomed && !transient(err) {
			failed <- fmt.Errorf("usher at %s refuses this agent: %w%s", a.config.URL, err, advice(err))
			answered()
			return
		}
		answered()
		if err != nil {
			if !retry.Pause(a.ctx) {
				return
			}
			continue
		}
		if retry = (wait.Backoff{}); !welcomed {
			welcomed = true
			close(a.welcome)
		}
		if !wait.ForOr(a.ctx, time.Until(a.nextReport(sent)), a.reportDue) {
			return
		}
	}
}

// early leaves a tenth of a period for the report's way to usher.
func early(period time.Duration) time.Duration { return period - period/10 }

func (a *Agent) nextReport(last time.Time) time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	next := last.Add(early(agentapi.ReportEvery))
	for _, p := range a.processes {
		if p.ReportedAt.IsZero() && p.changed {
			return last
		}
		if p.ReportedAt.IsZero() && p.reportBy.Before(next) {
			next = p.reportBy
		}
	}
	return next
}

// report sends as many of the processes that are due as fit, and acts on the rulings.
func (a *Agent) report() error {
	now := time.Now()
	due := func(p *process) bool { return p.ReportedAt.IsZero() && (p.changed || !now.Before(p.reportFrom)) }
	for _, p := range a.find(func(p *process) bool { return due(p) && p.needsFreshLook(now) }) {
		a.look(p)
	}
	select {
	case <-a.reportDue: // this report has it
	default:
	}
	machine, batch := a.gather(due)
	body := struct {
		Machine   agentapi.Machine  `json:"machine"`
		Processes []json.RawMessage `json:"processes"`
	}{machine, encodeFitting(batch)}
	reply, err := a.usher.report(a.ctx, body, len(body.Processes))
	for i, item := range batch {
		if err != nil || i >= len(reply.Processes) {
			a.locked(func() { item.process.changed = true })
		} else {
			a.obey(item, reply.Processes[i], reply.KeepsLogs, now)
		}
	}
	return err
}

// reported is a process as one report has it.
type reported struct {
	process *process
	report  agentapi.ProcessReport
}

// gather takes the state of the machine and of the processes that are due, all at one moment.
func (a *Agent) gather(due func(*process) bool) (machine agentapi.Machine, batch []reported) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var waiting []*process
	for _, p := range a.processes {
		if due(p) {
			waiting = append(waiting, p)
		}
	}
	// What does not fit is first in the next report.
	slices.SortFunc(waiting, func(p, q *process) int { return p.reportBy.Compare(q.reportBy) })
	for _, p := range waiting[:min(len(waiting), agentapi.ProcessesInReport)] {
		p.changed = false
		batch = append(batch, reported{p, p.describe()})
	}
	return a.machine(), batch
}

// obey acts on the ruling on a process.
func (a *Agent) obey(item reported, ruling agentapi.Ruling, keepsLogs bool, sent time.Time) {
	const soonest, retryAfter = 10 * time.Millisecond, 250 * time.Millisecond
	p, verdict := item.process, ruling.Verdict
	if item.report.Status == api.ProcessStopped && verdict != agentapi.VerdictRetry {
		// The record stays for its log, and needs its secrets no longer.
		a.locked(func() { p.ReportedAt, p.Rooms, p.Key, p.AppSecret, p.Deployment.Env = time.Now(), nil, "", "", nil })
		a.tasks.Go(func() {
			// The record then tells a drain that the machine may go.
			if keepsLogs {
				a.sendLastLog(p)
			}
			a.trySave(p)
		})
		return
	}
	within := milliseconds(ruling.NextReportMS)
	if within <= 0 {
		within = agentapi.ReportEvery
	}
	switch verdict {
	case agentapi.VerdictKeep:
		p.kept.raise()
	case agentapi.VerdictStop:
		a.stop(p, 0)
	default:
		within = min(within, retryAfter)
	}
	within = max(early(within), soonest)
	a.locked(func() {
		// One that comes a little early shares a report that goes anyway.
		p.reportBy, p.reportFrom = sent.Add(within), sent.Add(max(within-agentapi.ReportEvery, within/2))
		if verdict == agentapi.VerdictUnknown && !p.restore {
			p.changed = true
		}
		p.restore = verdict == agentapi.VerdictUnknown || verdict == agentapi.VerdictRetry && p.restore
	})
}
