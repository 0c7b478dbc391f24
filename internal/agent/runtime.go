package agent

import (
	"context"

	"github.com/usher-rooms/usher/internal/agent/container"
	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/registry/api"
)

type runtimeMaker func(ctx context.Context, config Config, machine string) (runner.Runtime, error)

// The agent finds these abilities by asking, so a change to them would otherwise go unnoticed.
var _ interface {
	bridged
	imageRemover
} = (*container.Runtime)(nil)

func newRuntime(ctx context.Context, config Config, machine string) (runner.Runtime, error) {
	if config.Runtime == api.RuntimeContainer {
		return container.New(ctx, container.Options{Engine: config.Engine, Machine: machine, PublicHost: config.PublicHost, Log: config.Log})
	}
	if config.RunAs == "" {
		config.Log.Warn().Msg("game servers run as the agent's own user, and so can read its key; --run-as names another user")
	}
	return plain.New(plain.Options{RunAs: config.RunAs, Log: config.Log})
}
