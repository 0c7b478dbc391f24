// Package ping is the echo against which game clients measure their latency to a region.
// It is open to anyone, so it never sends more than it got, and everything in it has a limit.
package ping

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/rs/zerolog"
)

// maxBytes is the largest packet or message that comes back.
const maxBytes = 64

// Echo answers UDP packets and WebSocket messages on one port number.
type Echo struct {
	// udp starts with the socket of that number. All share one limiter.
	udp     []*net.UDPConn
	packets *limiter
	log     zerolog.Logger
	web     *http.Server
	hangUp  context.CancelFunc
	serving sync.WaitGroup
}

// Listen starts an echo on HOST:PORT. Port 0 takes a free one. The WebSocket is behind TLS, unless config is nil.
func Listen(address string, config *tls.Config, log zerolog.Logger) (*Echo, error) {
	return listen(address, config, log, defaultLimits)
}

func listen(address string, config *tls.Config, log zerolog.Logger, l limits) (*Echo, error) {
	tcp, udp, err := bind(address)
	if err != nil {
		return nil, fmt.Errorf("the ping echo cannot listen on %q: %w", address, err)
	}
	ctx, hangUp := context.WithCancel(context.Background())
	e := &Echo{packets: newLimiter(l), log: log, web: newWebServer(l), hangUp: hangUp}
	e.serveUDP(udp)
	var web net.Listener = newLimitListener(ctx, tcp, l)
	if config != nil {
		web = tls.NewListener(web, config)
	}
	e.serving.Go(func() {
		if err := e.web.Serve(web); !errors.Is(err, http.ErrServerClosed) {
			log.Error().Err(err).Msg("the WebSocket echo has stopped")
		}
	})
	return e, nil
}

// AddUDP answers packets on one more port of the echo's host. It must not run beside another method.
func (e *Echo) AddUDP(port int) error {
	if slices.ContainsFunc(e.udp, func(conn *net.UDPConn) bool { return addressOf(conn).Port == port }) {
		return nil
	}
	address := addressOf(e.udp[0])
	address.Port = port
	udp, err := net.ListenUDP("udp", &address)
	if err != nil {
		return fmt.Errorf("the ping echo cannot listen on UDP port %d: %w", port, err)
	}
	e.serveUDP(udp)
	return nil
}

func (e *Echo) serveUDP(conn *net.UDPConn) {
	if err := askForDestinations(conn); err != nil {
		e.log.Warn().Err(err).Msg("pings may be answered from another of this machine's addresses; give the echo one address to listen on")
	}
	e.udp = append(e.udp, conn)
	e.serving.Go(func() { echoPackets(conn, e.packets) })
}

func addressOf(conn *net.UDPConn) net.UDPAddr { return *conn.LocalAddr().(*net.UDPAddr) }

func bind(address string) (*net.TCPListener, *net.UDPConn, error) {
	wanted, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, nil, err
	}
	for tries := 1; ; tries++ {
		tcp, err := net.ListenTCP("tcp", wanted)
		if err != nil {
			return nil, nil, err
		}
		udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: wanted.IP, Zone: wanted.Zone, Port: tcp.Addr().(*net.TCPAddr).Port})
		if err == nil {
			return tcp, udp, nil
		}
		_ = tcp.Close()
		// A port that the system chose for TCP may be taken for UDP.
		if wanted.Port != 0 || tries == 10 {
			return nil, nil, err
		}
	}
}

// Port returns the port of both transports.
func (e *Echo) Port() int { return addressOf(e.udp[0]).Port }

// Close frees the ports and hangs up on every client.
func (e *Echo) Close() error {
	err := e.web.Close()
	for _, conn := range e.udp {
		err = errors.Join(err, conn.Close())
	}
	e.hangUp()
	e.serving.Wait()
	return err
}
