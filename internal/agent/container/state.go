package container

import (
	"errors"
	"fmt"
	"time"

	"github.com/moby/moby/api/types/container"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// errUnseen passes when it means that the engine has yet to notice an exit.
var errUnseen = errors.New("the engine runs the container, but its process is not in this machine's /proc; " +
	"run the agent on the engine's own machine, in the host's PID namespace")

// with returns the record of a container as the engine describes it.
func (rec record) with(found container.InspectResponse) (record, error) {
	rec.Container = found.ID
	if ended(found) {
		return rec, nil
	}
	started, err := startTime(found.State.Pid, found.ID)
	if err != nil {
		return rec, err
	}
	if started == "" {
		return rec, errUnseen
	}
	rec.PID, rec.Started = found.State.Pid, started
	return rec, nil
}

func neverRan(found container.InspectResponse) bool {
	started, _ := time.Parse(time.RFC3339Nano, found.State.StartedAt) // none is as good as the zero time
	return !found.State.Running && started.IsZero()
}

func ended(found container.InspectResponse) bool {
	switch found.State.Status {
	case container.StateExited, container.StateDead, container.StateRemoving, "stopped":
		return true
	case container.StateCreated, "configured":
		return !neverRan(found) // podman's view after a reboot
	}
	return false
}

// exitOf returns how a container ended, or [runner.ErrGone] if the engine did not see that.
func exitOf(found container.InspectResponse, spec runner.Spec) (runner.Exit, error) {
	state := found.State
	started, _ := time.Parse(time.RFC3339Nano, state.StartedAt)
	finished, _ := time.Parse(time.RFC3339Nano, state.FinishedAt)
	if state.ExitCode < 0 || finished.IsZero() && !started.IsZero() {
		return runner.Exit{}, runner.ErrGone
	}
	exit := runner.Exit{Code: state.ExitCode}
	switch {
	case !state.OOMKilled || exit.Code == 0:
	case spec.MemoryMB > 0:
		exit.Cause = fmt.Sprintf("it ran out of memory at its limit of %d MB; raise memory_mb", spec.MemoryMB)
	default:
		exit.Cause = "the machine ran out of memory; set memory_mb, so that it takes no more processes than fit"
	}
	return exit, nil
}
