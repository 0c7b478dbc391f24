package shim

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/logfile"
)

// output carries what the server writes into its log.
type output struct {
	inlet, outlet *os.File
	log           io.WriteCloser
	copied        chan struct{}
}

func openOutput(order Order) (*output, error) {
	outlet, inlet, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if order.User != nil {
		// Or else the server could not open /dev/stdout.
		if err := inlet.Chown(int(order.User.Uid), int(order.User.Gid)); err != nil {
			return nil, err
		}
	}
	log, err := logfile.Open(order.Dir)
	if err != nil {
		return nil, err
	}
	o := &output{inlet: inlet, outlet: outlet, log: log, copied: make(chan struct{})}
	go func() {
		defer close(o.copied)
		o.copy(outlet)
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

// finish completes the log after the tree has ended. It takes what is in the pipe and waits for
// no more, since the server may have handed the pipe to a process outside.
func (o *output) finish() {
	_ = o.outlet.SetReadDeadline(time.Now()) // a pipe takes deadlines
	<-o.copied
	_ = o.outlet.SetReadDeadline(time.Time{})
	if left, err := unix.IoctlGetUint32(int(o.outlet.Fd()), unix.TIOCINQ); err == nil {
		o.copy(io.LimitReader(o.outlet, int64(left)))
	}
	o.log.Close()
}
