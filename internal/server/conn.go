package server

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/server/httpio"
)

// conn is a TCP connection with cheap deadlines, which can linger as it closes.
type conn struct {
	*net.TCPConn
	work     httpio.Work
	listener *listener
	// turn is set while its handshake has one (see [takeTurns]).
	turn atomic.Pointer[chan struct{}]
	// count has the connection in it until it is closed.
	count          *atomic.Int64
	closed, linger atomic.Bool

	// readBy and writeBy are the socket's deadlines in Unix ms, and askedReadBy the one that the next read gets.
	readBy, writeBy, askedReadBy atomic.Int64
	reading                      atomic.Bool
	movingReadBy                 sync.Mutex
}

func (c *conn) Work() *httpio.Work { return &c.work }

// deadlineSlack is how much earlier than asked a deadline may fall. fasthttp
// moves both with every request, and moving a timer costs as much as routing one.
const deadlineSlack = time.Second

// millis returns 0 for no deadline.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func nearEnough(current, asked int64) bool {
	return asked >= current && asked-current < deadlineSlack.Milliseconds()
}

// SetReadDeadline leaves the timer to the next read. fasthttp changes between the idle time and the
// request's time twice a request, and most requests come whole with their first read.
func (c *conn) SetReadDeadline(t time.Time) error {
	if c.askedReadBy.Store(millis(t)); c.reading.Load() {
		return c.moveReadBy()
	}
	return nil
}

func (c *conn) moveReadBy() error {
	c.movingReadBy.Lock()
	defer c.movingReadBy.Unlock()
	asked := c.askedReadBy.Load()
	if c.readBy.Store(asked); asked == 0 {
		return c.TCPConn.SetReadDeadline(time.Time{})
	}
	// Counting from now keeps the deadline on the monotonic clock.
	return c.TCPConn.SetReadDeadline(time.Now().Add(time.Until(time.UnixMilli(asked))))
}

func (c *conn) Read(p []byte) (int, error) {
	c.endTurn()
	c.reading.Store(true)
	defer c.reading.Store(false)
	if !nearEnough(c.readBy.Load(), c.askedReadBy.Load()) {
		if err := c.moveReadBy(); err != nil {
			return 0, err
		}
	}
	return c.TCPConn.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	c.endTurn()
	return c.TCPConn.Write(p)
}

// WriteTo hides the socket's own, with which io.Copy would get around [conn.Read].
func (c *conn) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, struct{ io.Reader }{c}) }

func (c *conn) SetWriteDeadline(t time.Time) error {
	if nearEnough(c.writeBy.Load(), millis(t)) {
		return nil
	}
	c.writeBy.Store(millis(t))
	return c.TCPConn.SetWriteDeadline(t)
}

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// LingerOnClose lets a client read its refusal. Closing a socket with bytes unread
// resets it, and a client that is still sending then sees only the reset.
func (c *conn) LingerOnClose() { c.linger.Store(true) }

func (c *conn) Close() error {
	c.endTurn()
	if c.linger.Swap(false) && c.CloseWrite() == nil && c.TCPConn.SetReadDeadline(time.Now().Add(2*time.Second)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn) // it ends with the client or the deadline
	}
	if !c.closed.Swap(true) {
		c.count.Add(-1)
		c.listener.conns.Delete(c)
	}
	return c.TCPConn.Close()
}
