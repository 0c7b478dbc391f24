package shim

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/statefile"
)

const (
	// linger lets children end by themselves after the main program, as the end of a pipeline does.
	linger = 500 * time.Millisecond
	// ownGrace is for a stop that the agent did not ask for.
	ownGrace = 10 * time.Second
	// killAgain catches what was forked while the rest was killed.
	killAgain = 50 * time.Millisecond
)

// supervisor ends the tree when it must, and remembers why.
type supervisor struct {
	order Order
	input *os.File
	// stopper is set, and steps, once a stop by signal has begun.
	stopper *proctree.Stopper
	step    <-chan time.Time
	// killAt is zero until a stop begins.
	killAt time.Time
	kill   <-chan time.Time

	killed, signalled bool
	// left names a child that outlived the main program.
	left string
}

// supervise returns when the main program and all below the shim have ended.
func supervise(main int, order Order, input, stopPipe *os.File, signals <-chan os.Signal) Exit {
	s := supervisor{order: order, input: input}
	var status unix.WaitStatus
	var lingered <-chan time.Time
	ended, stops := reap(main), stopRequests(stopPipe)
	for {
		select {
		case mains, more := <-ended:
			if !more {
				return s.exit(status)
			}
			status, lingered = mains, time.After(linger)
		case <-lingered:
			if s.killAt.IsZero() {
				s.left = signalTree(0)
				s.stop(ownGrace)
			}
		case grace := <-stops:
			s.stop(grace)
		case <-signals:
			if s.killAt.IsZero() {
				s.signalled = true
				s.stop(cmp.Or(order.Grace, ownGrace))
			}
		case <-s.step:
			_ = s.stopper.Step() // what is missed is found by SIGKILL
		case <-s.kill:
			s.killed = signalTree(unix.SIGKILL) != "" || s.killed
			s.kill = time.After(killAgain)
		}
	}
}

// stop asks the server to stop the first time. Later calls can only bring the SIGKILL nearer.
func (s *supervisor) stop(grace time.Duration) {
	first := s.killAt.IsZero()
	if at := time.Now().Add(grace); first || at.Before(s.killAt) {
		s.killAt, s.kill = at, time.After(grace)
	}
	if first && !s.tellToStop() {
		s.stopper, s.step = proctree.NewStopper(os.Getpid(), s.order.StopSignal, grace), time.Tick(proctree.StepEvery)
		_ = s.stopper.Step() // likewise
	}
}

// tellToStop reports whether the server has a console line for that, and takes it.
func (s *supervisor) tellToStop() bool {
	if s.order.StopInput == "" {
		return false
	}
	signalTree(unix.SIGCONT)
	_ = s.input.SetWriteDeadline(time.Now().Add(killAgain)) // a pipe takes deadlines
	_, err := s.input.WriteString(s.order.StopInput + "\n")
	return err == nil
}

func (s *supervisor) exit(status unix.WaitStatus) Exit {
	exit := Exit{Version: statefile.Version, Code: status.ExitStatus()}
	if status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	unasked := s.killAt.IsZero() || s.left != ""
	switch {
	case s.signalled:
		exit.Cause = CauseSignalled
	case exit.Code == 0 && s.left != "":
		exit.Cause = fmt.Sprintf("the program exited and left %q running, which was then stopped; "+
			"a launcher must exec the server or wait for it, and a server must stay in the foreground", s.left)
	case status.Signaled() && status.Signal() == unix.SIGKILL && unasked:
		exit.Cause = "SIGKILL ended it, which usher did not send; the machine may have run out of memory"
	case status.Signaled() && unasked:
		exit.Cause = fmt.Sprintf("signal %d ended it (%v)", status.Signal(), status.Signal())
	case s.killed && !unasked:
		exit.Cause = runner.CauseKilled
	}
	return exit
}

// signalTree names the first process that it found running.
func signalTree(signal unix.Signal) (name string) {
	// What is missed here is found by the next SIGKILL.
	tree, _ := proctree.Descendants(os.Getpid())
	for _, p := range tree {
		_ = p.Signal(signal)
		if name == "" && !p.Ended {
			name = p.Name
		}
	}
	return name
}

// reap sends the main program's status, and closes the channel when no child is left.
func reap(main int) <-chan unix.WaitStatus {
	ended := make(chan unix.WaitStatus)
	go func() {
		defer close(ended)
		for {
			var status unix.WaitStatus
			switch pid, err := unix.Wait4(-1, &status, unix.WALL, nil); {
			case pid == main:
				main = 0 // an orphan may get the number next
				ended <- status
			case errors.Is(err, unix.ECHILD):
				return
			}
		}
	}()
	return ended
}

func stopRequests(pipe *os.File) <-chan time.Duration {
	graces := make(chan time.Duration)
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			if ms, err := strconv.ParseInt(lines.Text(), 10, 64); err == nil {
				graces <- time.Duration(ms) * time.Millisecond
			}
		}
	}()
	return graces
}
