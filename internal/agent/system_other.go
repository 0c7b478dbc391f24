//go:build !linux

package agent

import (
	"errors"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// An agent refuses to start outside Linux. These let the rest of usher build there.

func machineMemoryMB() int { return 0 }

func bindAhead(_, _ string, _ syscall.RawConn) error { return nil }

func takeSnapshot() (func(runner.Root) (time.Duration, int64), error) {
	return nil, errors.ErrUnsupported
}
