package agent

import (
	"context"
	"errors"

	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/registry/api"
)

type runtimeMaker func(ctx context.Context, config Config, machine string) (runner.Runtime, error)

func newRuntime(ctx context.Context, config Config, machine string) (runner.Runtime, error) {
	if config.Runtime == api.RuntimeContainer {
		return nil, errors.New("this usher has no container runtime")
	}
	if config.RunAs == "" {
		config.Log.Warn().Msg("game servers run as the agent's own user, and so can read its key; --run-as names another user")
	}
	return plain.New(plain.Options{RunAs: config.RunAs, Log: config.Log})
}
