package sidecar

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
)

// InNetworkOf calls f on a thread that is in the network namespace of a process. A socket stays where it was made.
func InNetworkOf(pid int, f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		own, err := os.Open("/proc/thread-self/ns/net")
		if err != nil {
			runtime.UnlockOSThread()
			done <- err
			return
		}
		defer own.Close()
		if err := enter(proctree.Path(pid, "ns/net")); err != nil {
			runtime.UnlockOSThread()
			done <- fmt.Errorf("to serve the Agones SDK in a container's network, the agent must run as root: %w", err)
			return
		}
		err = f()
		// A thread that cannot go back ends with this goroutine.
		back := unix.Setns(int(own.Fd()), unix.CLONE_NEWNET)
		if back == nil {
			runtime.UnlockOSThread()
		}
		done <- errors.Join(err, back)
	}()
	return <-done
}

func enter(path string) error {
	namespace, err := os.Open(path)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
}
