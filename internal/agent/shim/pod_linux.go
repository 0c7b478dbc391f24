package shim

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/statefile"
)

// runInPod returns the server's exit code.
func runInPod(dir string) int {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	// await reports false if the shim is to end first.
	await := func(every time.Duration, happened func() bool) bool {
		for ; !happened(); time.Sleep(every) {
			if _, err := os.Stat(ReleaseFile); err == nil || len(signals) > 0 {
				return false
			}
		}
		return true
	}
	var order Order
	if !await(2*time.Millisecond, func() bool { found, _ := statefile.Read(dir, OrderFile, &order); return found }) {
		return 1
	}
	exit, err := superviseInPod(order, signals)
	if err != nil {
		fmt.Println("usher:", err)
		exit.Code = 1
		_ = statefile.Write(dir, AnswerFile, Answer{Error: err.Error()}) // or the sidecar finds the shim gone
	} else if statefile.Write(dir, ExitFile, exit) != nil || exit.Cause == CauseSignalled {
		return exit.Code
	}
	await(50*time.Millisecond, func() bool { return false })
	return exit.Code
}

func superviseInPod(order Order, signals <-chan os.Signal) (Exit, error) {
	stops, stopsErr := os.OpenFile(filepath.Join(order.Dir, StopPipe), os.O_RDWR, 0)
	lines, linesErr := os.OpenFile(filepath.Join(order.Dir, InputPipe), os.O_RDWR, 0)
	out, outErr := openOutput(order, os.Stdout)
	stdin, input, inErr := openInput(order, lines)
	if err := errors.Join(stopsErr, linesErr, outErr, inErr, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return Exit{}, err
	}
	defer out.finish()
	// Of two variables of one name the later counts, so the image's give way.
	env := (&exec.Cmd{Env: append(os.Environ(), order.Env...)}).Environ()
	program := order.Args[0]
	if info, err := os.Stat(program); !strings.Contains(program, "/") && (err != nil || info.IsDir()) {
		if program, err = exec.LookPath(program); err != nil {
			return Exit{}, fmt.Errorf("the program %q does not exist in the working folder, nor on the image's PATH", order.Args[0])
		}
	}
	pid, err := syscall.ForkExec(program, order.Args, &syscall.ProcAttr{
		Env: env, Files: []uintptr{stdin.Fd(), out.terminal.Fd(), out.terminal.Fd()}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if _, missing := os.Stat(program); missing != nil {
		return Exit{}, fmt.Errorf("the program %q does not exist", program)
	} else if errors.Is(err, unix.ENOENT) {
		return Exit{}, fmt.Errorf("the program %q is dynamically linked, or is a script, and the image lacks what it needs; give --base-image", program)
	} else if err != nil {
		return Exit{}, fmt.Errorf("the program %q did not start: %w", program, err)
	}
	stdin.Close()
	_ = statefile.Write(order.Dir, AnswerFile, Answer{}) // or the start times out
	return supervise(pid, order, input, stops, signals), nil
}
