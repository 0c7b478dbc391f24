package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/loadtest/studio"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const loopback = "127.0.0.1"

// host runs the hosted games until ctx ends, or says why it cannot. Its error is of what it could not clear away.
func host(ctx context.Context, s *server.Server, simulated *studio.Studio, log zerolog.Logger) (leftovers error) {
	explain := func(err error) {
		if err = unlessStopped(ctx, err); err != nil {
			log.Warn().Msgf("the demo cannot host games here, so it shows external servers only: %v", err)
		}
	}
	program, err := os.Executable()
	if err != nil {
		explain(err)
		return nil
	}
	home, err := makeFolder()
	if err != nil {
		explain(err)
		return nil
	}
	defer func() { leftovers = errors.Join(leftovers, home.remove()) }()
	a, err := startAgent(ctx, s, home.path)
	if err != nil {
		explain(err)
		return nil
	}
	defer a.Stop()
	explain(simulated.Host(ctx, agent.DefaultRegion, []string{program, GameCommand, home.path, "--bind", loopback}))

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	return a.StopAll(grace)
}

func startAgent(ctx context.Context, s *server.Server, folder string) (*agent.Agent, error) {
	admin, err := client.New(client.Options{URL: s.URL, Key: s.MadeAdminKey})
	if err != nil {
		return nil, err
	}
	key, err := admin.CreateKey(ctx, api.KeyRequest{Name: "pool-agent", Role: api.RoleAgent, Env: studio.HostedEnv})
	if err != nil {
		return nil, err
	}
	// The ports lie between a real agent's and those that Linux hands out, and seldom meet another demo's.
	const ports = 50
	low := 31000 + ports*rand.N(35)
	return agent.Start(ctx, agent.Config{
		URL: s.URL, Key: key.Key, DataDir: folder + "/agent", PublicHost: loopback,
		Ports: fmt.Sprintf("%d-%d", low, low+ports-1), PingListen: loopback + ":0", Log: zerolog.Nop(),
		// Its games are this very program, which another user may be unable to reach. They clear up if it is killed.
		RunAs: strconv.Itoa(os.Geteuid()), ShowsFolder: true,
	})
}
