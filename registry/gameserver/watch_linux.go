package gameserver

import (
	"io"
	"os"
	"syscall"
)

// watchFolder returns something whose Read waits for a file to be written or moved into the folder.
func watchFolder(dir string) (io.ReadCloser, error) {
	// Without blocking, the runtime polls the descriptor, and Close interrupts a Read.
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	if _, err := syscall.InotifyAddWatch(fd, dir, syscall.IN_MOVED_TO|syscall.IN_CLOSE_WRITE); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "inotify"), nil
}
