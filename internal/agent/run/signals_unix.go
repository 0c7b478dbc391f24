//go:build unix

package run

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func catch(signals chan<- os.Signal) {
	for _, s := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH} {
		if !signal.Ignored(s) { // as by nohup, which is meant for the server too
			signal.Notify(signals, s)
		}
	}
	// A log line that nobody reads must not end the match.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

// send signals the server's whole process group, since a wrapper script passes nothing on.
func send(server *os.Process, s os.Signal) {
	_ = syscall.Kill(-server.Pid, s.(syscall.Signal)) // it may have just exited
}

// endRest ends what is left of the process group after its leader. It sends no second SIGTERM,
// which many servers take as an order to give up their clean exit.
func endRest(server *os.Process, grace time.Duration, asked bool) {
	group := -server.Pid
	remains := func() bool {
		// As a container's first process, this one has inherited them.
		_, _ = syscall.Wait4(group, nil, syscall.WNOHANG, nil)
		return syscall.Kill(group, 0) == nil
	}
	if !asked && remains() {
		send(server, syscall.SIGTERM)
	}
	for deadline := time.Now().Add(grace); remains(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			send(server, syscall.SIGKILL)
			return
		}
	}
}
