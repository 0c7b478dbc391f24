package container

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// killedCode is the exit code after SIGKILL.
const killedCode = 128 + 9

// errUnseen passes when it means that the engine has yet to notice an exit.
var errUnseen = errors.New("the engine runs the container, but its process is not in this machine's /proc; " +
	"run the agent on the engine's own machine, in the host's PID namespace")

// with returns the record of a container as the engine describes it.
func (rec record) with(found container.InspectResponse) (record, error) {
	rec.Container, rec.Terminal = found.ID, found.Config.Tty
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
func (p *process) exitOf(found container.InspectResponse) (runner.Exit, error) {
	state := found.State
	finished, _ := time.Parse(time.RFC3339Nano, state.FinishedAt) // none is as good as the zero time
	if state.ExitCode < 0 || finished.IsZero() {
		return runner.Exit{}, runner.ErrGone
	}
	exit := runner.Exit{Code: state.ExitCode}
	switch before := p.record().OOMKills; {
	case state.OOMKilled && exit.Code != 0:
		exit.Cause = "it ran out of memory"
	// Podman 4 does not report it, but the kernel's count tells it from most other kills.
	case exit.Code == killedCode && !p.killed.Load() && before != "" && before != oomKills():
		exit.Cause = "it was killed, and most likely ran out of memory"
	case exit.Code == killedCode && p.killed.Load():
		return runner.Exit{Code: killedCode, Cause: runner.CauseKilled}, nil
	default:
		return exit, nil
	}
	if p.spec.MemoryMB > 0 {
		exit.Cause += fmt.Sprintf(" at its limit of %d MB; raise memory_mb", p.spec.MemoryMB)
	} else {
		exit.Cause += "; set memory_mb, so that a machine takes no more processes than fit"
	}
	return exit, nil
}

// oomKills returns how many processes the kernel has killed for memory, or "" if it does not say.
func oomKills() string {
	counters, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(counters), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}
