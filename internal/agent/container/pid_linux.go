package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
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
	for _, file := range []string{"cgroup", "mountinfo"} {
		text, err := readProc(pid, file)
		if err != nil {
			return "", err
		}
		// Engines name a container's cgroup for its ID, and also the source of its /etc/hostname.
		if !bytes.Contains(text, []byte(id)) {
			continue
		}
		stat, err := readProc(pid, "stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		const state, threads, started = 0, 17, 19
		if len(fields) <= started || fields[state] == "Z" && fields[threads] == "1" {
			return "", err
		}
		return fields[started], nil
	}
	return "", nil
}

// readProc returns nothing for a process that has ended.
func readProc(pid int, file string) ([]byte, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EINVAL) {
		return nil, nil
	}
	return text, err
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
	for again := (pause{}); alive(); {
		if again.wait(ctx) != nil {
			return
		}
	}
}
