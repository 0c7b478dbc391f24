// Package demo is `usher demo`: a front end, an agent and a simulated studio in one process.
package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/loadtest/studio"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// Config is what `usher demo` was asked for.
type Config struct {
	Listen string
	Log    zerolog.Logger
	// Ready is called with the admin key, once there are rooms to look at.
	Ready func(url, key string)
}

// Run returns when ctx has ended, and all that the demo made is gone.
func Run(ctx context.Context, config Config) error {
	ctx, stop := wait.UntilHangup(ctx)
	defer stop()
	ctx, cancel := untilOrphaned(ctx)
	defer cancel()
	s, err := server.Start(ctx, server.Config{Listen: config.Listen, Log: config.Log})
	if err != nil {
		return unlessStopped(ctx, err)
	}
	err = perform(ctx, s, config)
	// The store goes with the process, so a request that is still under way is not worth a long wait.
	grace, cancelGrace := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancelGrace()
	if stopErr := s.Stop(grace); !errors.Is(stopErr, context.DeadlineExceeded) {
		err = errors.Join(err, stopErr)
	}
	return err
}

// perform runs all that needs the front end.
func perform(ctx context.Context, s *server.Server, config Config) error {
	simulated, err := studio.Start(ctx, studio.Options{
		URL: s.URL, AdminKey: s.MadeAdminKey,
		OnFault: func(err error) { config.Log.Warn().Err(err).Msg("a call of the simulated studio failed") },
	})
	if err != nil {
		return unlessStopped(ctx, fmt.Errorf("the simulated studio could not start: %w", err))
	}
	defer simulated.Stop()
	config.Ready(s.URL, s.MadeAdminKey)

	ctx, cancel := context.WithCancel(ctx)
	leftovers := make(chan error)
	go func() { leftovers <- host(ctx, s, simulated, config.Log) }()
	select {
	case <-ctx.Done():
	case err = <-s.Failed:
	}
	cancel()
	return errors.Join(err, <-leftovers)
}

// unlessStopped drops the error of a start that the user broke off.
func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}
