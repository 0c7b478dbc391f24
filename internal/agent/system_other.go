//go:build !linux

package agent

import "syscall"

// An agent refuses to start outside Linux. These let the rest of usher build there.

func machineMemoryMB() int { return 0 }

func bindAhead(_, _ string, _ syscall.RawConn) error { return nil }
