package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// callTimeout bounds a call that should be quick, on a machine that may be very busy.
	callTimeout = time.Minute
	// retryTime is how long an engine must keep giving a bad answer before it is believed.
	retryTime = 3 * time.Second
)

func (r *Runtime) inspect(ctx context.Context, name string) (container.InspectResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := r.engine.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	if c := found.Container; err == nil && (c.ID == "" || c.State == nil || c.Config == nil) {
		err = fmt.Errorf("the container engine's answer on %s is incomplete", name)
	}
	return found.Container, err
}

// retryBriefly repeats a call until it succeeds, or has failed for long enough to be believed.
func retryBriefly(ctx context.Context, call func() error) error {
	var retry wait.Backoff
	for began, asked := time.Now(), 1; ; asked++ {
		err := call()
		if err == nil || asked >= 3 && time.Since(began) >= retryTime {
			return err
		}
		if !retry.Pause(ctx) {
			return ctx.Err()
		}
	}
}

// find is inspect that returns [runner.ErrGone] if the engine's every answer denies the container.
func (r *Runtime) find(ctx context.Context, name string) (found container.InspectResponse, err error) {
	var other error
	err = retryBriefly(ctx, func() (err error) {
		if found, err = r.inspect(ctx, name); err != nil && !errdefs.IsNotFound(err) {
			other = err
		}
		return err
	})
	if errdefs.IsNotFound(err) {
		return found, cmp.Or(other, runner.ErrGone)
	}
	return found, err
}

// delete takes a container away with its unnamed volumes, killing it if it runs.
func (r *Runtime) delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := r.engine.ContainerRemove(ctx, name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	return err
}

// remove is delete for a container that may not exist.
func (r *Runtime) remove(ctx context.Context, name string) error {
	if err := r.delete(ctx, name); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

// discard removes a container now or, if the engine is away, when it is back.
func (r *Runtime) discard(id string) {
	ctx := context.Background()
	if r.remove(ctx, id) == nil {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(ctx, time.Hour)
		defer cancel()
		for retry := (wait.Backoff{}); r.remove(ctx, id) != nil; {
			if !retry.Pause(ctx) {
				r.log.Error().Str("container", id).Msg("the engine did not remove a container; remove it by hand")
				return
			}
		}
	}()
}

// classify marks a failed start as the machine's fault if another machine might do better.
func (r *Runtime) classify(ctx context.Context, err error) error {
	if errors.Is(err, runner.ErrMachine) || ctx.Err() != nil {
		return err
	}
	if client.IsErrConnectionFailed(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.Is(err, context.DeadlineExceeded) || errdefs.IsUnavailable(err) ||
		errorContains(err, "address already in use", "port is already allocated", "no space left on device") {
		return runner.MachineFault(err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, away := r.engine.Ping(ctx, client.PingOptions{}); away != nil {
		return runner.MachineFault(err)
	}
	return err
}

// errorContains looks at an error's text, since engines answer most failures with status 500.
func errorContains(err error, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
