package ping

import (
	"context"
	"net"

	"github.com/usher-rooms/usher/internal/support/connlimit"
)

// limitListener bounds how many connections are open, and for how long.
type limitListener struct {
	*net.TCPListener
	// ctx ends every connection, also those that net/http has handed over.
	ctx    context.Context
	limits limits
	conns  *connlimit.Limit
}

func newLimitListener(ctx context.Context, listener *net.TCPListener, l limits) *limitListener {
	return &limitListener{TCPListener: listener, ctx: ctx, limits: l, conns: connlimit.NewLimit(l.totalConns, l.sourceConns)}
}

func (l *limitListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		leave, admitted := l.conns.Enter(conn)
		if !admitted {
			_ = conn.Close()
			continue
		}
		life, end := context.WithTimeout(l.ctx, l.limits.lifetime)
		context.AfterFunc(life, func() {
			_ = conn.Close()
			leave()
		})
		return limitedConn{conn, end}, nil
	}
}

// limitedConn gives its place back when it is closed.
type limitedConn struct {
	net.Conn
	end context.CancelFunc
}

func (c limitedConn) Close() error {
	defer c.end()
	return c.Conn.Close()
}
