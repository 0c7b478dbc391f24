// Package relay ends TLS on public ports, and carries the plain bytes to game servers on loopback.
//
// Each server has a relay that is a process of its own, so that its players outlast the agent.
//
// A player gets one connection to the server, and only after the handshake. So what is counted at
// the server's own port is players, and a stranger who only connects keeps no server from idling.
package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/support/connlimit"
)

// Limits bound what the ports of a [Relay] take together.
type Limits struct {
	Connections, ConnectionsOfSource int
	// Handshake is the time from accepting a connection to reaching the server.
	Handshake time.Duration
	// HalfClosed is how long a connection may stand still after one side has finished.
	HalfClosed time.Duration
	// Drain is the time that a closed port's connections have for the server's last words.
	Drain time.Duration
}

// DefaultLimits leave room for many players behind one carrier's address.
var DefaultLimits = Limits{
	Connections: 20_000, ConnectionsOfSource: 1000, Handshake: 10 * time.Second, HalfClosed: time.Minute, Drain: 5 * time.Second,
}

// Relay serves any number of ports with one certificate.
type Relay struct {
	config *tls.Config
	limits Limits
	conns  *connlimit.Limit

	ctx    context.Context
	hangUp context.CancelFunc
	tasks  sync.WaitGroup
}

// New returns a relay with no port.
func New(config *tls.Config, limits Limits) *Relay {
	r := &Relay{config: config, limits: limits, conns: connlimit.NewLimit(limits.Connections, limits.ConnectionsOfSource)}
	r.ctx, r.hangUp = context.WithCancel(context.Background())
	return r
}

// Close frees every port and drops every connection.
func (r *Relay) Close() error {
	r.hangUp()
	r.tasks.Wait()
	return nil
}

// Serve carries what comes to a listener to a port on loopback. When shut returns, its address is free.
func (r *Relay) Serve(listener net.Listener, behind int) (shut func()) {
	ctx, drop := context.WithCancel(r.ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	r.tasks.Go(func() { r.accept(ctx, listener.(*net.TCPListener), behind) })
	return func() {
		_ = listener.Close()
		time.AfterFunc(r.limits.Drain, drop)
	}
}

func (r *Relay) accept(ctx context.Context, listener *net.TCPListener, behind int) {
	for {
		conn, err := listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // descriptors or memory are short
			continue
		}
		leave, admitted := r.conns.Enter(conn)
		if !admitted {
			_ = conn.Close()
			continue
		}
		r.tasks.Go(func() {
			defer leave()
			defer conn.Close()
			r.serve(ctx, conn, behind)
		})
	}
}

// serve logs nothing, since strangers must not fill the agent's log.
func (r *Relay) serve(ctx context.Context, conn *net.TCPConn, behind int) {
	opening, cancel := context.WithTimeout(ctx, r.limits.Handshake)
	defer cancel()
	player := tls.Server(conn, r.config)
	if player.HandshakeContext(opening) != nil {
		return
	}
	server, err := dial(opening, behind)
	if err != nil {
		return
	}
	defer server.Close()
	cancel()
	splice(ctx, secured{player, conn}, server, r.limits.HalfClosed)
}

// dial tries both loopbacks, since a server that binds "localhost" may get either.
func dial(ctx context.Context, port int) (_ *net.TCPConn, err error) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		var conn net.Conn
		if conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			return conn.(*net.TCPConn), nil
		}
	}
	return nil, err
}
