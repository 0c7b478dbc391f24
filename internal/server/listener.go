package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/server/httpio"
)

// listener hands out each TCP connection as a [conn], up to a limit.
type listener struct {
	net.Listener
	tls *tls.Config
	// Beyond the most, so many spare connections at a time go to turnAway. Any more are closed unread.
	most, spare int
	turnAway    func(net.Conn) error

	// conns has each open *conn.
	conns         sync.Map
	open, leaving atomic.Int64
	refused       atomic.Uint64
}

// acceptPause is the time that a process which is out of files gets to close some.
const acceptPause = 50 * time.Millisecond

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		switch {
		case isShortage(err):
			time.Sleep(acceptPause) // fasthttp would stop serving for good
		case err != nil:
			return nil, err
		case l.open.Load() < int64(l.most):
			return l.wrap(accepted, &l.open), nil
		default:
			l.refuse(accepted)
		}
	}
}

func isShortage(err error) bool {
	var temporary interface{ Temporary() bool }
	return errors.As(err, &temporary) && temporary.Temporary()
}

func (l *listener) wrap(accepted net.Conn, count *atomic.Int64) net.Conn {
	count.Add(1)
	c := &conn{TCPConn: accepted.(*net.TCPConn), listener: l, count: count}
	l.conns.Store(c, nil)
	if l.tls != nil {
		return tls.Server(c, l.tls)
	}
	return c
}

const curtRefusal = "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\nContent-Type: application/json\r\n\r\n" +
	`{"code":"unavailable","message":"this front end has too many connections; try again shortly"}`

func (l *listener) refuse(accepted net.Conn) {
	l.refused.Add(1)
	if l.leaving.Load() < int64(l.spare) {
		c := l.wrap(accepted, &l.leaving)
		go func() { _ = l.turnAway(c) }() // any client can cause an error at will
		return
	}
	if l.tls == nil {
		_, _ = io.WriteString(accepted, curtRefusal) // a new socket has room for it, so this does not block
	}
	_ = accepted.Close()
}

// watchWork looks at the requests under way until ctx ends.
func (l *listener) watchWork(ctx context.Context) {
	for tick := time.Tick(httpio.LookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		for c := range l.conns.Range {
			c := c.(*conn)
			c.work.Look(c.hasLeft)
		}
	}
}
