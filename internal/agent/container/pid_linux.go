package container

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/hosting/console"
	"github.com/usher-rooms/usher/internal/support/wait"
)

func kernel() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad pointer
	return unix.ByteSliceToString(name.Release[:])
}

// hidden reports whether the process behind a socket has no PID in this namespace.
func hidden(ctx context.Context, socket string) (unseen bool) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return false
	}
	defer conn.Close()
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // Start checks each container again
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			unseen = err == nil && peer.Pid == 0
		})
	}
	return unseen
}

// startTime returns when a container's process started, or "" if the PID is no live process of it.
func startTime(pid int, id string) (string, error) {
	// Engines name a container's cgroup for its ID, and also the source of its /etc/hostname.
	for _, file := range []string{"cgroup", "mountinfo"} {
		text, err := os.ReadFile(proctree.Path(pid, file))
		if err != nil {
			return "", unlessEnded(err)
		}
		if !bytes.Contains(text, []byte(id)) {
			continue
		}
		process, err := proctree.Find(pid)
		if err != nil || process.Ended {
			return "", unlessEnded(err)
		}
		return strconv.FormatUint(process.Start, 10), nil
	}
	return "", nil
}

// unlessEnded drops the error of reading about a process that has ended. A zombie's mountinfo gives EINVAL.
func unlessEnded(err error) error {
	if proctree.Gone(err) || errors.Is(err, unix.EINVAL) {
		return nil
	}
	return err
}

// awaitEnd returns when a process has ended or the context has. It costs nothing meanwhile,
// whereas podman answers a wait by polling.
func awaitEnd(ctx context.Context, pid int, alive func() bool) {
	if fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK); err == nil {
		file := os.NewFile(uintptr(fd), "pidfd")
		defer file.Close()
		defer context.AfterFunc(ctx, func() { _ = file.SetReadDeadline(time.Now()) })()
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Read(func(uintptr) bool { return !alive() }) // the loop below covers a failure
		}
	}
	for retry := (wait.Backoff{}); alive(); {
		if !retry.Pause(ctx) {
			return
		}
	}
}

// stopTree begins to stop a container's processes. An image names a signal in any case, or by its number.
func stopTree(rec record, signal string, grace time.Duration) error {
	if number, err := strconv.Atoi(signal); err == nil {
		signal = unix.SignalName(unix.Signal(number))
	}
	if signal = console.SignalName(signal); unix.SignalNum(signal) == 0 {
		return errors.ErrUnsupported
	}
	stopper := proctree.NewStopper(rec.PID, signal, grace)
	if err := stopper.Step(); err != nil {
		return err
	}
	go func() {
		for time.Sleep(proctree.StepEvery); rec.alive(); time.Sleep(proctree.StepEvery) {
			_ = stopper.Step() // what is missed is found by SIGKILL
		}
	}()
	return nil
}
