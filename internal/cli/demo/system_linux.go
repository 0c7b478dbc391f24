package demo

import (
	"errors"
	"fmt"
	"os"
	"syscall"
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
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return err == nil && string(name) == "go\n"
}
