package shim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	if len(os.Args) == 2 && os.Args[0] == PodProgram {
		unix.Exit(runInPod(os.Args[1]))
	}
	if len(os.Args) == 0 || os.Args[0] != Name && os.Args[0] != launcherName {
		return
	}
	// The kernel kills the server when the thread that started it ends.
	runtime.LockOSThread()
	if os.Args[0] == launcherName {
		launch()
	}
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
	pid, out, input, answer := start(order)
	_ = json.NewEncoder(agent).Encode(answer) // an agent that has died adopts the server later
	agent.Close()
	if answer.Error != "" {
		return errors.New(answer.Error)
	}

	exit := supervise(pid, order, input, inherited(stopFD, StopPipe), signals)
	out.finish()
	// A full disk may clear, and the exit code is known nowhere else.
	for tries := 1; ; tries++ {
		if err := statefile.Write(order.Dir, ExitFile, exit); err == nil || errors.Is(err, os.ErrNotExist) || tries == 10 {
			return err
		}
		time.Sleep(time.Second)
	}
}

func start(order Order) (pid int, out *output, input *os.File, answer Answer) {
	// As a subreaper, the shim becomes the parent of every orphan, so nothing leaves its tree.
	err := errors.Join(hideDescriptors(), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if err == nil {
		out, err = openOutput(order, io.Discard)
	}
	var stdin *os.File
	if err == nil {
		stdin, input, err = openInput(order, inherited(inputFD, InputPipe))
	}
	if err != nil {
		return 0, nil, nil, Answer{Error: err.Error(), Machine: true}
	}
	defer stdin.Close()
	pid, answer = startLauncher(order, stdin, out.terminal)
	return pid, out, input, answer
}

// openInput returns the server's input, which never ends, and the way into it.
func openInput(order Order, from *os.File) (stdin, input *os.File, err error) {
	if stdin, input, err = os.Pipe(); err != nil {
		return nil, nil, err
	}
	go func() { _, _ = io.Copy(input, from) }() // it ends if the server closes its input
	return stdin, input, giveTo(order.User, stdin)
}

func inherited(fd int, name string) *os.File {
	_ = unix.SetNonblock(fd, true) // which only saves a thread
	return os.NewFile(uintptr(fd), name)
}

// giveTo lets the server open /dev/stdin or /dev/stdout.
func giveTo(user *syscall.Credential, file *os.File) error {
	if user == nil {
		return nil
	}
	return file.Chown(int(user.Uid), int(user.Gid))
}

// hideDescriptors keeps all but the standard three from the server. Those that the agent itself
// inherited are closed; Go marks its own to close on exec, which tells them apart.
func hideDescriptors() error {
	names, err := proctree.Names("/proc/self/fd")
	for _, name := range names {
		switch fd, _ := strconv.Atoi(name); {
		case fd == orderFD, fd == stopFD, fd == inputFD:
			unix.CloseOnExec(fd)
		case fd > inputFD:
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				unix.Close(fd)
			}
		}
	}
	return err
}
