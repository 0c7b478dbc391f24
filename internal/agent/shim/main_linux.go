package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/statefile"
)

func init() { Main() }

// Main returns at once, unless this process is a shim. Then it never does.
func Main() {
	if len(os.Args) == 0 || os.Args[0] != Name {
		return
	}
	// The kernel kills the server when the thread that started it ends.
	runtime.LockOSThread()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, Name+":", err)
		os.Exit(1)
	}
	unix.Exit(0) // under the race detector, os.Exit would first sleep for a second
}

func run() error {
	// Catching a signal also keeps the server from inheriting that the agent ignored it.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // or ps shows "exe"

	agent := os.NewFile(orderFD, "the agent's socket")
	var order Order
	if err := json.NewDecoder(agent).Decode(&order); err != nil {
		return fmt.Errorf("only usher agent can start this: %w", err)
	}
	pid, out, answer := start(order)
	_ = json.NewEncoder(agent).Encode(answer) // an agent that has died adopts the server later
	agent.Close()
	if answer.Error != "" {
		return errors.New(answer.Error)
	}

	exit := supervise(pid, signals)
	out.finish()
	// A full disk may clear, and the exit code is known nowhere else.
	for tries := 1; ; tries++ {
		if err := statefile.Write(order.Dir, ExitFile, exit); err == nil || errors.Is(err, os.ErrNotExist) || tries == 10 {
			return err
		}
		time.Sleep(time.Second)
	}
}

func start(order Order) (pid int, out *output, answer Answer) {
	// As a subreaper, the shim becomes the parent of every orphan, so nothing leaves its tree.
	err := errors.Join(hideDescriptors(), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if err == nil {
		out, err = openOutput(order)
	}
	if err != nil {
		return 0, nil, Answer{Error: err.Error(), Machine: true}
	}
	defer out.inlet.Close()
	pid, err = syscall.ForkExec(order.Program, order.Args, &syscall.ProcAttr{
		Dir: order.WorkDir, Env: order.Env,
		Files: []uintptr{os.Stdin.Fd(), out.inlet.Fd(), out.inlet.Fd()},
		// In a group of its own, a script's "kill 0" misses the shim.
		Sys: &syscall.SysProcAttr{Credential: order.User, Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return 0, nil, refusal(order.Program, err)
	}
	return pid, out, Answer{}
}

func refusal(program string, err error) Answer {
	answer := Answer{Error: fmt.Sprintf("the program %q did not start: %v", program, err)}
	errno, _ := errors.AsType[unix.Errno](err)
	switch errno {
	case unix.EACCES:
		answer.Error += "; the user it runs as must be able to reach and execute it, on a file system without noexec"
	case unix.E2BIG:
		answer.Error += "; shorten the command or env"
	case unix.EAGAIN, unix.ENOMEM, unix.EMFILE, unix.ENFILE, unix.EPERM:
		answer.Machine = true
	}
	return answer
}

// hideDescriptors keeps all but the standard three from the server. Those that the agent itself
// inherited are closed; Go marks its own to close on exec, which tells them apart.
func hideDescriptors() error {
	names, err := proctree.Names("/proc/self/fd")
	for _, name := range names {
		switch fd, _ := strconv.Atoi(name); {
		case fd == orderFD, fd == stopFD:
			unix.CloseOnExec(fd)
		case fd > stopFD:
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				unix.Close(fd)
			}
		}
	}
	return err
}
