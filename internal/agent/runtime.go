package agent

import (
	"context"
	"path/filepath"

	"github.com/usher-rooms/usher/internal/agent/container"
	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/statedir"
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
		return container.New(ctx, container.Options{Engine: config.Engine, Machine: machine, PublicHost: config.PublicHost, Dir: filepath.Join(config.DataDir, imagesDir), Log: config.Log})
	}
	// A front end on the same machine keeps its admin key in usher's state folder.
	state, _ := statedir.Of("") // with no home there is none
	var hidden []string
	for _, path := range []string{config.DataDir, config.TLSKey, state} {
		if full, err := filepath.Abs(path); err == nil && path != "" && (path != config.DataDir || !config.ShowsFolder) {
			hidden = append(hidden, full)
		}
	}
	return plain.New(plain.Options{RunAs: config.RunAs, Hidden: hidden, Log: config.Log})
}
