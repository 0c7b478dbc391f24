package agent

import (
	"errors"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// inputsRemembered is how many orders for a line are known again, and so not carried out twice.
const inputsRemembered = 4096

// input writes a line to a server's console. p is nil for a process that the agent does not know.
func (a *Agent) input(p *process, line string) error {
	var running runner.Process
	if p != nil {
		a.locked(func() { running = p.running })
	}
	if running == nil {
		return errors.New("its server does not run")
	}
	if err := limits.CheckLine(line); err != nil {
		return err
	}
	return running.Input(a.ctx, line)
}

func (a *Agent) kick(p *process, player string) {
	line, err := console.KickLine(a.recordOf(p).Deployment.KickInput, player)
	if err == nil {
		err = a.input(p, line)
	}
	if err != nil {
		p.log.Warn().Err(err).Msg("a player who was removed is not kicked")
	}
}

func (a *Agent) answerInput(p *process, order agentapi.Order) {
	answer := agentapi.LogChunk{Order: order.ID}
	if known, _ := a.inputs.ContainsOrAdd(order.ID, struct{}{}); !known {
		if err := a.input(p, order.Line); err != nil {
			a.inputs.Remove(order.ID)
			answer.Refusal = firstBytes(err.Error(), agentapi.ErrorBytes)
		}
	}
	if err := a.usher.sendLogs(a.ctx, answer); err != nil && !transient(err) {
		a.log.Warn().Err(err).Msg("usher refuses the answer to a console line")
	}
}
