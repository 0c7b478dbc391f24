package shim

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/terminal"
)

// output carries what the server writes into its log.
type output struct {
	terminal, outlet *os.File
	log              io.WriteCloser
	copied           chan struct{}
}

// openOutput also gives all that it logs to echo.
func openOutput(order Order, echo io.Writer) (*output, error) {
	server, outlet, err := terminal.Open()
	if err == nil {
		err = giveTo(order.User, server)
	}
	if err != nil {
		return nil, fmt.Errorf("opening a terminal for its output: %w", err)
	}
	log, err := logfile.Open(order.Dir)
	if err != nil {
		return nil, err
	}
	o := &output{terminal: server, outlet: outlet, log: log, copied: make(chan struct{})}
	go func() {
		defer close(o.copied)
		o.copy(io.TeeReader(outlet, echo))
	}()
	return o, nil
}

// copy drops what the disk does not take: a full disk must not halt a match.
func (o *output) copy(from io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		_, _ = o.log.Write(buffer[:n])
		if err != nil {
			return
		}
	}
}

// finish completes the log after the tree has ended. The output ends with the terminal's last user, unless
// the server has handed that to a process outside.
func (o *output) finish() {
	o.terminal.Close()
	_ = o.outlet.SetReadDeadline(time.Now().Add(time.Second)) // it takes deadlines
	<-o.copied
	o.log.Close()
}
