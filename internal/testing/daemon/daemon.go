// Package daemon runs a server as a child process, for tests and benchmarks.
package daemon

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"
)

// Daemon is a server that runs until it is killed.
type Daemon struct {
	Process *os.Process
	ended   chan struct{}
}

// Start runs a command, and returns once it listens at an address. After an error it has ended.
func Start(ctx context.Context, cmd *exec.Cmd, network, address string) (*Daemon, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &Daemon{Process: cmd.Process, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it ends by being killed
		close(d.ended)
	}()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		select {
		case <-d.ended:
			return nil, fmt.Errorf("%v ended at once", cmd.Args)
		case <-ctx.Done():
			d.Kill()
			return nil, fmt.Errorf("%s did not listen on %s: %w", cmd.Path, address, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := net.Dial(network, address); err == nil {
			_ = conn.Close() // nothing was sent
			return d, nil
		}
	}
}

// Kill ends the server without warning, and returns when it has ended. It does nothing for nil.
func (d *Daemon) Kill() {
	if d != nil {
		_ = d.Process.Kill() // it may have ended already
		<-d.ended
	}
}
