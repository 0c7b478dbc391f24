package ping

import (
	"context"
	"net"

	"github.com/usher-rooms/usher/internal/support/connlimit"
)

// door is a listener that bounds how many connections are open, and for how long.
type door struct {
	*net.TCPListener
	// ctx ends every connection, also those that net/http has handed over.
	ctx    context.Context
	limits limits
	conns  *connlimit.Limit
}

func newDoor(ctx context.Context, listener *net.TCPListener, l limits) *door {
	return &door{TCPListener: listener, ctx: ctx, limits: l, conns: connlimit.NewLimit(l.totalConns, l.sourceConns)}
}

func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.AcceptTCP()
		if err != nil {
			return nil, err
		}
		leave, admitted := d.conns.Enter(conn)
		if !admitted {
			_ = conn.Close()
			continue
		}
		life, end := context.WithTimeout(d.ctx, d.limits.lifetime)
		context.AfterFunc(life, func() {
			_ = conn.Close()
			leave()
		})
		return guest{conn, end}, nil
	}
}

// guest gives its place back when it is closed.
type guest struct {
	net.Conn
	end context.CancelFunc
}

func (g guest) Close() error {
	defer g.end()
	return g.Conn.Close()
}
