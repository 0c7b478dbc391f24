package run

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
)

// stopTree asks the server to stop as an agent would, for as long as this process lives.
func stopTree(_ *os.Process, signal string, grace time.Duration) {
	// What a start script leaves behind then stays below this process.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	stopper := proctree.NewStopper(os.Getpid(), signal, grace)
	go func() {
		for ; ; time.Sleep(proctree.StepEvery) {
			_ = stopper.Step() // what is missed is found by SIGKILL
		}
	}()
}
