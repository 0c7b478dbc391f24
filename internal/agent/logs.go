package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// mostLogOrders may wait for output, and logsAtOnce of them hold a chunk in memory.
	mostLogOrders = 256
	logsAtOnce    = 8
)

// answerLogs answers an order for logs in the background. p is nil for a process that the agent does not know.
func (a *Agent) answerLogs(p *process, order agentapi.Order) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.logOrders[order.ID] {
		return
	}
	if len(a.logOrders) >= mostLogOrders {
		a.log.Warn().Str("process", order.Process).Msgf("a request for logs goes unanswered, since %d are under way", mostLogOrders)
		return
	}
	a.logOrders[order.ID] = true
	a.tasks.Go(func() {
		defer a.locked(func() { delete(a.logOrders, order.ID) })
		deadline := time.Now().Add(milliseconds(min(order.Logs.WaitMS, agentapi.LongestPollMS)))
		for ask := *order.Logs; !a.sendLogs(p, order.ID, &ask, time.Now().After(deadline)); {
			if !wait.For(a.ctx, min(100*time.Millisecond, time.Until(deadline))) {
				return
			}
		}
	})
}

// sendLogs answers if there is something to say or this is the last chance, and reports whether the order is over.
func (a *Agent) sendLogs(p *process, order string, ask *agentapi.LogAsk, last bool) bool {
	if a.logSlots.Acquire(a.ctx, 1) != nil {
		return true
	}
	defer a.logSlots.Release(1)
	chunk := agentapi.LogChunk{Order: order, Next: ask.Offset, Ended: true, Missing: true}
	if p != nil {
		// The end is noted before the read, or the last lines could be missed.
		chunk.Ended = a.recordOf(p).End != nil
		err := logfile.Answer(p.dir, ask, &chunk)
		absent := errors.Is(err, fs.ErrNotExist)
		if err != nil && !absent {
			p.log.Warn().Err(err).Msg("the log of a process cannot be read")
		}
		// A process that has yet to run will have a log.
		chunk.Missing = err != nil && (chunk.Ended || !absent)
	}
	if len(chunk.Data) == 0 && !chunk.Ended && !chunk.Missing && !last {
		return false
	}
	if err := a.usher.sendLogs(a.ctx, chunk); err != nil && !transient(err) {
		a.log.Warn().Err(err).Msg("usher refuses a chunk of logs")
	}
	return true
}

// noteInLog puts the cause of a failed start where the studio looks for it.
func (a *Agent) noteInLog(p *process, cause error) {
	log, err := logfile.Open(p.dir)
	if err == nil {
		_, err = fmt.Fprintln(log, "usher:", cause)
		err = errors.Join(err, log.Close())
	}
	if err != nil {
		p.log.Warn().Err(err).Msg("the log of a process cannot be written")
	}
}

func (a *Agent) sendLastLog(p *process) {
	if a.logSlots.Acquire(a.ctx, 1) != nil {
		return
	}
	data := logfile.Last(p.dir)
	if a.logSlots.Release(1); len(data) == 0 {
		return
	}
	if err := a.usher.sendLastLog(a.ctx, agentapi.LastLog{Env: p.Env, Fleet: p.Fleet, Process: p.ID, Data: data}); err != nil && a.ctx.Err() == nil {
		p.log.Warn().Err(err).Msg("the log of a stopped process stays on this machine alone")
	}
}
