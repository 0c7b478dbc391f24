// Package pipe has the named pipes through which an agent reaches helpers that outlive it. Unlike a signal, a
// line cannot reach the wrong process.
package pipe

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// ErrNoReader says that the helper has ended.
var ErrNoReader = errors.New("it has ended")

// Make returns the helper's end of a pipe, which never ends.
func Make(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// Write writes up to 4 KiB whole or not at all, and does not wait. With "" it only looks for a reader.
func Write(path, text string) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		_, err = unix.Write(fd, []byte(text))
		unix.Close(fd)
	}
	if errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EPIPE) {
		return ErrNoReader
	}
	return err
}
