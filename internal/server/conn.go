package server

import (
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// listener hands out each TCP connection as a [conn].
type listener struct{ net.Listener }

// conn is a TCP connection with cheap deadlines, which can linger as it closes.
type conn struct {
	*net.TCPConn
	readBy, writeBy atomic.Int64
	linger          atomic.Bool
}

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{TCPConn: accepted.(*net.TCPConn)}, nil
}

// deadlineSlack is how much earlier than asked a deadline may fall. fasthttp
// moves both with every request, and moving a timer costs as much as routing one.
const deadlineSlack = time.Second

func moved(current *atomic.Int64, to time.Time) bool {
	if gap := to.UnixMilli() - current.Load(); gap >= 0 && gap < deadlineSlack.Milliseconds() {
		return false
	}
	current.Store(to.UnixMilli())
	return true
}

func (c *conn) SetReadDeadline(t time.Time) error {
	if !moved(&c.readBy, t) {
		return nil
	}
	return c.TCPConn.SetReadDeadline(t)
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	if !moved(&c.writeBy, t) {
		return nil
	}
	return c.TCPConn.SetWriteDeadline(t)
}

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// LingerOnClose lets a client read its refusal. Closing a socket with bytes unread
// resets it, and a client that is still sending then sees only the reset.
func (c *conn) LingerOnClose() { c.linger.Store(true) }

func (c *conn) Close() error {
	if c.linger.Swap(false) && c.CloseWrite() == nil && c.TCPConn.SetReadDeadline(time.Now().Add(2*time.Second)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn) // it ends with the client or the deadline
	}
	return c.TCPConn.Close()
}
