//go:build unix

// Package terminal gives a server a terminal to print to. With a pipe, C and Python would hold its output back.
package terminal

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Open returns the server's end, and the one from which its bytes are read as it wrote them. That one takes deadlines.
func Open() (server, output *os.File, err error) {
	master, server, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer master.Close()
	_, rawErr := term.MakeRaw(int(server.Fd()))
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	// So wide a window has no server wrap its lines.
	if err = errors.Join(err, rawErr, pty.Setsize(master, &pty.Winsize{Rows: 50, Cols: 500}), unix.SetNonblock(fd, true)); err != nil {
		return nil, nil, errors.Join(err, server.Close())
	}
	return server, os.NewFile(uintptr(fd), "terminal"), nil
}
