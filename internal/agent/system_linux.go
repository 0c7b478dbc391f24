package agent

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
)

func machineMemoryMB() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                                     // it fails only for a bad pointer
	return int(uint64(info.Totalram) * uint64(info.Unit) >> 20) //nolint:unconvert // narrower on 32 bits
}

// bindAhead lets a socket bind an address that the machine does not have yet.
func bindAhead(_, _ string, conn syscall.RawConn) error {
	var setErr error
	err := conn.Control(func(fd uintptr) { setErr = unix.SetsockoptInt(int(fd), unix.SOL_IP, unix.IP_FREEBIND, 1) })
	return errors.Join(err, setErr)
}

// takeSnapshot returns what tells a tree's processor time and resident bytes as they are now.
func takeSnapshot() (func(runner.Root) (time.Duration, int64), error) {
	snapshot, err := proctree.TakeSnapshot()
	return func(root runner.Root) (time.Duration, int64) { return snapshot.Use(root.PID, !root.Shim) }, err
}
