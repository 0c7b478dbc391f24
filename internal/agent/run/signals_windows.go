package run

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func attributes() *syscall.SysProcAttr { return nil }

func catch(signals chan<- os.Signal) { signal.Notify(signals, os.Interrupt, syscall.SIGTERM) }

// send can only kill. Ctrl-C reaches the server through the console that it shares.
func send(server *os.Process, s os.Signal) {
	if s != os.Interrupt {
		_ = server.Kill() // it may have just exited
	}
}

func endRest(*os.Process, time.Duration, bool) {}

func stopTree(server *os.Process, _ string, _ time.Duration) { send(server, syscall.SIGTERM) }
