package plain

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/shim"
)

// openShim returns a pidfd of the running shim for [awaitEnd], or an error for which [proctree.Gone] holds.
func (p *process) openShim() (*os.File, error) {
	if p.shim.Boot != p.boot {
		return nil, unix.ESRCH
	}
	fd, err := p.shim.Open()
	if err != nil {
		return nil, err
	}
	// Even a record that names a stranger exactly is not believed. The line is empty during an exec or exit.
	line, err := os.ReadFile(proctree.Path(p.shim.PID, "cmdline"))
	if err == nil && (hasEnded(uintptr(fd)) || len(line) > 0 && string(line) != shim.Name+"\x00"+p.spec.ID+"\x00") {
		err = unix.ESRCH
	}
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "pidfd"), nil
}

// awaitEnd waits in Go's poller, which takes no thread.
func awaitEnd(ctx context.Context, pidfd *os.File) error {
	raw, err := pidfd.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = pidfd.SetReadDeadline(time.Now()) })()
	return raw.Read(hasEnded)
}

func hasEnded(pidfd uintptr) bool {
	for {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
