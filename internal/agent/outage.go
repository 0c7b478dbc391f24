package agent

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/registry/api"
)

// outage tells the log when a call begins to fail and when it works again, and not of each attempt.
type outage struct {
	log zerolog.Logger
	mu  sync.Mutex
	// last has the code that each kind of call last got, which is empty for a success.
	last map[string]api.Code
}

func (o *outage) note(ctx context.Context, call string, err error) {
	code, _ := errors.AsType[api.Code](err)
	if transient(err) {
		code = api.ErrUnavailable
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if ctx.Err() != nil || code == o.last[call] {
		return
	}
	o.last[call] = code
	switch code {
	case "":
		o.log.Info().Msgf("usher takes the agent's %ss again", call)
	case api.ErrUnavailable:
		o.log.Warn().Err(err).Msg("usher is away; game servers run on, and the agent keeps trying")
	default:
		o.log.Error().Err(err).Msgf("usher refuses the agent's %s%s", call, advice(err))
	}
}
