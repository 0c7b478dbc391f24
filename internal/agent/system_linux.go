package agent

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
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
