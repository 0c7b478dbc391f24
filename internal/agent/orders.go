package agent

import (
	"errors"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// errUntold puts off the opening of a room in a process that has ended, until usher
// knows of the end. To call that order done would make the room active.
var errUntold = errors.New("usher has not heard that the process has ended")

// pollLoop takes orders. Players wait for the poll that says that theirs is done, so it follows at once.
func (a *Agent) pollLoop() {
	select {
	case <-a.welcome:
	case <-a.ctx.Done():
		return
	}
	done, runs := []string{}, newBuildRuns(a)
	for retry := (wait.Backoff{}); a.ctx.Err() == nil; {
		began := time.Now()
		orders, err := a.usher.poll(a.ctx, done)
		if err != nil {
			retry.Pause(a.ctx)
			continue
		}
		told := len(done) > 0
		done = a.carryOut(orders, runs)
		// Orders that cannot be done come again at once, and a front end that is stopping does not wait.
		if len(done) > 0 || len(orders) == 0 && (told || time.Since(began) > 100*time.Millisecond) {
			retry = wait.Backoff{}
		} else {
			retry.Pause(a.ctx)
		}
	}
}

// carryOut returns the IDs of the orders that are done.
func (a *Agent) carryOut(orders []agentapi.Order, runs *buildRuns) []string {
	done, stuck := []string{}, map[string]bool{}
	for _, order := range orders {
		if stuck[order.Process] {
			continue
		}
		var err error
		if order.Do == agentapi.DoBuild && order.Source != nil && order.Logs != nil {
			runs.answer(order)
		} else {
			err = a.do(order)
		}
		if stuck[order.Process] = err != nil; err == nil {
			done = append(done, order.ID)
		} else if !errors.Is(err, errUntold) {
			a.log.Error().Err(err).Str("process", order.Process).Str("order", string(order.Do)).Msg("an order cannot be carried out yet")
		}
	}
	return done
}

func (a *Agent) do(order agentapi.Order) error {
	var p *process
	a.locked(func() { p = a.processes[order.Process] })
	// The id becomes the name of a file.
	safe := limits.CheckName(order.Process) == nil
	if !safe || p != nil && (p.Env != order.Env || p.Fleet != order.Fleet) {
		a.log.Error().Str("process", order.Process).Msg("an order is ignored: its process id is not valid, or is that of another fleet")
		return nil
	}
	ended := p == nil || a.recordOf(p).End != nil
	switch {
	case order.Do == agentapi.DoStart && order.Start != nil && p == nil:
		a.accept(order)
	case order.Do == agentapi.DoOpen && order.Room != nil && !ended:
		return a.openRoom(p, *order.Room)
	case order.Do == agentapi.DoOpen && p == nil:
		a.reportUnknown(order)
		return errUntold
	case order.Do == agentapi.DoOpen && ended && a.recordOf(p).ReportedAt.IsZero():
		return errUntold
	case order.Do == agentapi.DoRemove && order.Room != nil && !ended:
		return a.removeRoom(p, *order.Room)
	case order.Do == agentapi.DoStop && p == nil:
		a.reportUnknown(order)
	case order.Do == agentapi.DoStop:
		a.stop(p, milliseconds(order.DelayMS))
	case order.Do == agentapi.DoKick && !ended:
		a.tasks.Go(func() { a.kick(p, order.Player) })
	case order.Do == agentapi.DoReport && !ended:
		a.announce(p, func() {})
	case order.Do == agentapi.DoInput:
		a.tasks.Go(func() { a.answerInput(p, order) })
	case order.Do == agentapi.DoLogs && order.Logs != nil:
		a.answerLogs(p, order)
	}
	return nil
}

// reportUnknown reports a process that usher believes to be here, and is not.
func (a *Agent) reportUnknown(order agentapi.Order) {
	a.enterEnded(a.newProcess(a.newRecord(order)), failure(agentapi.FailureLost, "the agent has no record of it"))
}
