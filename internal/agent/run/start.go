package run

import (
	"os/exec"
	"runtime"
)

// start returns a channel that is closed when the program has exited.
func start(cmd *exec.Cmd) (<-chan struct{}, error) {
	cmd.SysProcAttr = attributes()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		// Linux takes the end of this thread for the end of the parent.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // its ProcessState says the same
		}
	}()
	return exited, <-started
}
