package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// launcherName makes the binary a launcher: the shim's child, which confines itself and then becomes the server.
const launcherName = "usher-launch"

// mountRights are what a launcher needs in a user namespace of its own.
var mountRights = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_FSETID}

func (order Order) needsMounts() bool { return order.Build != "" || order.Blocked != "" }

// startLauncher returns once the server runs, or cannot.
func startLauncher(order Order, stdin, terminal *os.File) (pid int, answer Answer) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, Answer{Error: err.Error(), Machine: true}
	}
	socket := os.NewFile(uintptr(pair[0]), "the launcher's socket")
	defer socket.Close()
	// In a group of its own, a script's "kill 0" misses the shim.
	sys := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
	if order.needsMounts() {
		sys.Cloneflags = unix.CLONE_NEWNS
	}
	if uid, gid := os.Geteuid(), os.Getegid(); order.needsMounts() && uid != 0 {
		sys.Cloneflags, sys.AmbientCaps = unix.CLONE_NEWNS|unix.CLONE_NEWUSER, mountRights
		sys.UidMappings, sys.GidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}, []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	pid, err = syscall.ForkExec("/proc/self/exe", []string{launcherName}, &syscall.ProcAttr{
		Dir: "/", Env: []string{"GOMAXPROCS=1"}, Files: []uintptr{stdin.Fd(), terminal.Fd(), terminal.Fd(), uintptr(pair[1])}, Sys: sys,
	})
	unix.Close(pair[1])
	if err != nil {
		return 0, Answer{Error: "starting its launcher: " + err.Error(), Machine: true, NoMounts: order.needsMounts() && !isShortage(err)}
	}
	if err = order.Send(socket); err == nil {
		err = json.NewDecoder(socket).Decode(&answer)
	}
	// The socket closes as the server takes the launcher's place.
	if err != nil && !errors.Is(err, io.EOF) {
		answer = Answer{Error: "its launcher failed: " + err.Error(), Machine: true}
	}
	return pid, answer
}

// launch never returns.
func launch() {
	var order Order
	shim := os.NewFile(orderFD, "the shim's socket")
	if unix.CloseOnExec(orderFD); json.NewDecoder(shim).Decode(&order) == nil {
		_ = json.NewEncoder(shim).Encode(become(order)) // a shim that has died needs no answer
	}
	unix.Exit(1)
}

// become returns only if it fails.
func become(order Order) Answer {
	if order.needsMounts() {
		if err := mountFolders(order); err != nil {
			return Answer{Error: err.Error(), Machine: true, NoMounts: !isShortage(err)}
		}
	}
	if err := errors.Join(os.Chdir(order.WorkDir), confine(order), dropRights(order.User)); err != nil {
		return Answer{Error: err.Error(), Machine: true}
	}
	return refusal(order, syscall.Exec(order.Program, order.Args, order.Env))
}

func isShortage(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return errno == unix.EAGAIN || errno == unix.ENOMEM || errno == unix.EMFILE || errno == unix.ENFILE
}

func refusal(order Order, err error) Answer {
	answer := Answer{Error: fmt.Sprintf("the program %q did not start: %v", order.Program, err), Machine: isShortage(err) || errors.Is(err, unix.EPERM)}
	switch {
	case errors.Is(err, unix.EACCES), errors.Is(err, unix.ENOENT) && order.Blocked != "":
		answer.Error += "; the user it runs as (see --run-as) must be able to reach and execute it, on a file system without noexec"
	case errors.Is(err, unix.E2BIG):
		answer.Error += "; shorten the command or env"
	}
	return answer
}
