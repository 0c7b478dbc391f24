package ping

import (
	"context"
	"net"
	"net/netip"
	"sync"
)

// door is a listener that bounds how many connections are open, and for how long.
type door struct {
	*net.TCPListener
	// ctx ends every connection, also those that net/http has handed over.
	ctx    context.Context
	limits limits

	mu       sync.Mutex
	total    int
	bySource map[netip.Addr]int
}

func newDoor(ctx context.Context, listener *net.TCPListener, l limits) *door {
	return &door{TCPListener: listener, ctx: ctx, limits: l, bySource: map[netip.Addr]int{}}
}

func (d *door) Accept() (net.Conn, error) {
	for {
		conn, err := d.AcceptTCP()
		if err != nil {
			return nil, err
		}
		source := sourceOf(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr())
		if !d.enter(source) {
			_ = conn.Close()
			continue
		}
		life, end := context.WithTimeout(d.ctx, d.limits.lifetime)
		context.AfterFunc(life, func() {
			_ = conn.Close()
			d.leave(source)
		})
		return guest{conn, end}, nil
	}
}

func (d *door) enter(source netip.Addr) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.total >= d.limits.totalConns || d.bySource[source] >= d.limits.sourceConns {
		return false
	}
	d.total++
	d.bySource[source]++
	return true
}

func (d *door) leave(source netip.Addr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.total--
	if d.bySource[source]--; d.bySource[source] == 0 {
		delete(d.bySource, source)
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
