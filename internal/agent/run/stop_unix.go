//go:build unix && !linux

package run

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func stopTree(server *os.Process, signal string, _ time.Duration) {
	send(server, unix.SignalNum(signal))
}
