package demo

import (
	"errors"
	"os"
	"syscall"

	"github.com/usher-rooms/usher/internal/agent/proctree"
)

// takeLock waits until no other process holds the file.
func takeLock(file *os.File) error {
	for {
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

func isGoTool(pid int) bool {
	process, err := proctree.Find(pid)
	return err == nil && process.Name == "go"
}
