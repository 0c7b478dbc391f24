package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// Start implements [runner.Runtime].
func (r *Runtime) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	image, err := r.imageFor(ctx, spec)
	if err != nil {
		return nil, err
	}
	withInit := !r.noInit.Load()
	rec, err := r.launch(ctx, spec, image, withInit)
	if err != nil && withInit && errorContains(err, "container-init", "docker-init", "catatonit") {
		if rec, err = r.launch(ctx, spec, image, false); err == nil && !r.noInit.Swap(true) {
			r.log.Warn().Msg("the container engine has no init, so a server without a signal handler stops only " +
				"at the end of its grace; install catatonit for podman, or docker-init for Docker")
		}
	}
	if err != nil {
		return nil, r.classify(ctx, err)
	}
	return r.process(spec, rec), nil
}

// imageFor puts the output of a pull or a build into the process's log.
func (r *Runtime) imageFor(ctx context.Context, spec runner.Spec) (localImage, error) {
	log, err := logfile.Open(spec.Dir)
	if err != nil {
		return localImage{}, runner.MachineFault(err)
	}
	image, err := r.image(ctx, spec, log)
	if closed := log.Close(); err == nil && closed != nil {
		return image, runner.MachineFault(closed)
	} else if err != nil {
		return image, r.classify(ctx, err)
	}
	return image, nil
}

// WorkDir implements [runner.Runtime].
func (r *Runtime) WorkDir(ctx context.Context, spec runner.Spec) (string, error) {
	image, err := r.imageFor(ctx, spec)
	return image.workDir, err
}

// launch makes and starts a container, or leaves none.
func (r *Runtime) launch(ctx context.Context, spec runner.Spec, image localImage, withInit bool) (rec record, err error) {
	options, err := r.settings(spec, image, withInit)
	if err != nil {
		return rec, err
	}
	// The image's user may be anyone. The folder above this one keeps the host's users out.
	if err := os.Chmod(spec.RoomsDir, 0o755); err != nil {
		return rec, runner.MachineFault(err)
	}
	rec = record{OOMKills: oomKills(), Terminal: true, WorkDir: image.workDir, StopSignal: image.stopSignal, ImageDigest: image.digest}
	if rec.LogFrom, err = logEnd(spec.Dir); err == nil {
		err = rec.save(spec.Dir)
	}
	if err != nil {
		return rec, runner.MachineFault(err)
	}

	// An engine finishes a call whose caller has left, so leaving early would orphan a container.
	calls, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*callTimeout)
	defer cancel()
	made, err := r.engine.ContainerCreate(calls, options)
	// Podman answers a name that is taken with 500, not 409.
	if err != nil && errorContains(err, "is already in use") && r.remove(calls, options.Name) == nil {
		made, err = r.engine.ContainerCreate(calls, options)
	}
	if err != nil {
		_ = r.remove(calls, options.Name) // in case only the answer was lost
		return rec, fmt.Errorf("making the container: %w", err)
	}
	defer func() {
		if err != nil {
			r.discard(made.ID)
		}
	}()
	rec.Container = made.ID
	if err := r.seed(ctx, spec, rec); err != nil {
		return rec, fmt.Errorf("putting its templates and saved files into the container: %w", err)
	}
	if err := cmp.Or(r.checkProgram(ctx, spec, image, made.ID, options.Config.Entrypoint), ctx.Err()); err != nil {
		return rec, err
	}
	if _, err := r.engine.ContainerStart(calls, made.ID, client.ContainerStartOptions{}); err != nil {
		return rec, fmt.Errorf("starting the container: %w", err)
	}
	if rec, err = r.pin(calls, rec); err == nil {
		err = rec.save(spec.Dir)
	}
	if err != nil {
		return rec, runner.MachineFault(err)
	}
	return rec, nil
}

// pin records the first process of a container that was just started, unless it has already ended.
func (r *Runtime) pin(ctx context.Context, rec record) (record, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout/2)
	defer cancel()
	for retry := (wait.Backoff{}); ; {
		found, err := r.inspect(ctx, rec.Container)
		if err == nil {
			if rec, err = rec.with(found); err == nil {
				return rec, nil
			}
		}
		if !retry.Pause(ctx) {
			return rec, err
		}
	}
}

// Adopt implements [runner.Runtime]. It needs no engine for a container that runs.
func (r *Runtime) Adopt(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	rec, err := loadRecord(spec.Dir)
	if err != nil {
		return nil, err
	}
	if rec.Exit != nil || rec.alive() {
		return r.process(spec, rec), nil
	}
	found, err := r.find(ctx, cmp.Or(rec.Container, r.name(spec)))
	if err != nil {
		return nil, err
	}
	if labels := found.Config.Labels; labels[machineLabel] != r.machine || labels[processLabel] != spec.ID {
		return nil, runner.ErrGone
	}
	if neverRan(found) {
		// Force also covers a start that the last agent asked for, and that is still under way.
		return nil, cmp.Or(r.remove(ctx, found.ID), runner.ErrGone)
	}
	if rec, err = rec.with(found); err != nil && !errors.Is(err, errUnseen) {
		return nil, err
	}
	return r.process(spec, rec), nil
}
