package helper

import (
	"errors"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// AwaitEnd returns to a helper when its server has ended, or the agent says so. It calls woken for each [Kind.Wake].
func AwaitEnd(server int, woken func()) {
	ends := []unix.PollFd{{Fd: pipeFD, Events: unix.POLLIN}}
	if pidfd, err := unix.PidfdOpen(server, 0); err == nil {
		ends = append(ends, unix.PollFd{Fd: int32(pidfd), Events: unix.POLLIN})
	} else if errors.Is(err, unix.ESRCH) {
		return
	}
	for said := make([]byte, 512); ; {
		if _, err := unix.Poll(ends, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ends[0].Revents == 0 {
			return
		}
		if n, err := unix.Read(pipeFD, said); err != nil || slices.Contains(said[:n], endByte) {
			return
		}
		woken()
	}
}
