package run

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/agones"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// timeToExit lets a server that has called Shutdown end by itself, with its own exit code.
const timeToExit = time.Second

// listenForAgones prefers Agones's own ports, which some SDKs use whatever the variables say.
func listenForAgones(log zerolog.Logger) (agones.Endpoint, error) {
	endpoint, err := agones.Listen(agones.DefaultPorts)
	if err != nil {
		if endpoint, err = agones.Listen(agones.Ports{}); err == nil {
			log.Info().Int("grpc", endpoint.GRPC).Int("http", endpoint.HTTP).Msg("the usual ports of the Agones SDK are taken, so the server must use those in its variables")
		}
	}
	return endpoint, err
}

// runAgones serves the Agones SDK and beats what it is told, until ctx ends.
func (r *room) runAgones(ctx context.Context, pid int, endpoint agones.Endpoint) {
	server := agones.New(agones.Config{
		Name: r.Room, Fleet: r.Fleet, Region: r.Region, Address: r.PublicHost, Ports: []api.NamedPort{{Port: r.Port}},
		External: &agones.External{
			Connect: r.connect(), Leaving: r.leaving.Load, Obey: r.obey,
			NewRoom: func() api.HostedRoom {
				return api.HostedRoom{Name: r.Room, Session: newSession(), Capacity: r.Capacity}
			},
		},
	}, agones.State{})
	if err := watch.Supported(); err != nil {
		r.Log.Warn().Msgf("%v; any program on this machine can use the server's Agones endpoint", err)
		pid = 0
	}
	defer server.Serve(endpoint.Listeners, pid)()
	go func() {
		select {
		case <-ctx.Done():
		case <-server.ShutDown():
			if wait.For(ctx, timeToExit) {
				r.stop()
			}
		}
	}()
	r.Log.Info().Msg("the room is reported once the server calls Ready")
	server.KeepBeating(ctx, r.usher)
}
