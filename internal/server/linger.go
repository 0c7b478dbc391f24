package server

import (
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// lingering lets a client read its 413. Closing a socket with bytes unread
// resets it, and a client that is still sending then sees only the reset.
type lingering struct{ net.Listener }

type lingeringConn struct {
	*net.TCPConn
	linger atomic.Bool
}

func (l lingering) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &lingeringConn{TCPConn: conn.(*net.TCPConn)}, nil
}

// lingerOnClose has a connection drop what is still coming, for a moment, before it closes.
func lingerOnClose(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if c, ok := conn.(*lingeringConn); ok {
		c.linger.Store(true)
	}
}

func (c *lingeringConn) Close() error {
	if c.linger.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(2*time.Second)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn) // it ends with the client or the deadline
	}
	return c.TCPConn.Close()
}
