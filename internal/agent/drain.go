package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/statedir"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// Drain drains the machine whose agent has the config's data folder, through an outage too, and returns its id.
// With untilEmpty it returns only when usher has heard of the end of each of its processes.
func Drain(ctx context.Context, config Config, drain api.MachineDrain, untilEmpty bool) (machine string, err error) {
	if config.DataDir == "" {
		if config.DataDir, err = statedir.Of("agent"); err != nil {
			return "", fmt.Errorf("give --data-dir, since there is no default: %w", err)
		}
	}
	var own identity
	if err := readState(filepath.Join(config.DataDir, machineFile), &own); err != nil {
		return "", fmt.Errorf("%w; run this as the agent's user, with its --data-dir", err)
	}
	return own.ID, NewLink(config, own.ID, own.Token).Drain(ctx, drain, untilEmpty, func() (bool, error) { return hasProcesses(config.DataDir) })
}

// Drain drains the link's machine. With untilEmpty it waits out an outage, and then until the machine is not busy.
func (l Link) Drain(ctx context.Context, drain api.MachineDrain, untilEmpty bool, isBusy func() (bool, error)) (err error) {
	usher, began := l.usher, time.Now()
	for retry, asked := (wait.Backoff{}), drain; ; {
		if asked.ClosesInMS != nil {
			drain.ClosesInMS = new(max(*asked.ClosesInMS-time.Since(began).Milliseconds(), 1))
		}
		err = usher.post(ctx, callLimit, "drain", drain, nil)
		if usher.outage.note(ctx, "report", err); !transient(err) || !untilEmpty || !retry.Pause(ctx) {
			break
		}
	}
	// A process that was placed just before may not have reached the agent yet.
	for err == nil && untilEmpty && wait.For(ctx, agentapi.ReportEvery) {
		var busy bool
		if busy, err = isBusy(); !busy {
			return err
		}
	}
	if err == nil {
		err = ctx.Err()
	}
	return err
}

func hasProcesses(dataDir string) (bool, error) {
	entries, err := os.ReadDir(filepath.Join(dataDir, recordsDir))
	for _, entry := range entries {
		var r record
		if readState(filepath.Join(dataDir, recordsDir, entry.Name()), &r) == nil && (r.Holding || r.ReportedAt.IsZero()) {
			return true, nil
		}
	}
	return false, err
}
