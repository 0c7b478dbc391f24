// Package ping is the echo against which game clients measure their latency to a region.
// It is open to anyone, so it never sends more than it got, and everything in it has a limit.
package ping

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/rs/zerolog"
)

// maxBytes is the largest packet or message that comes back.
const maxBytes = 64

// Echo answers UDP packets and WebSocket messages on one port number.
type Echo struct {
	udp     *net.UDPConn
	web     *http.Server
	hangUp  context.CancelFunc
	serving sync.WaitGroup
}

// Listen starts an echo on HOST:PORT. Port 0 takes a free one.
func Listen(address string, log zerolog.Logger) (*Echo, error) {
	return listen(address, log, defaultLimits)
}

func listen(address string, log zerolog.Logger, l limits) (*Echo, error) {
	tcp, udp, err := bind(address)
	if err != nil {
		return nil, fmt.Errorf("the ping echo cannot listen on %q: %w", address, err)
	}
	if err := askForDestinations(udp); err != nil {
		log.Warn().Err(err).Msg("pings may be answered from another of this machine's addresses; give the echo one address to listen on")
	}
	ctx, hangUp := context.WithCancel(context.Background())
	e := &Echo{udp: udp, web: newWebServer(l), hangUp: hangUp}
	e.serving.Go(func() { echoPackets(udp, l) })
	e.serving.Go(func() {
		if err := e.web.Serve(newDoor(ctx, tcp, l)); !errors.Is(err, http.ErrServerClosed) {
			log.Error().Err(err).Msg("the WebSocket echo has stopped")
		}
	})
	return e, nil
}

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
func (e *Echo) Port() int { return e.udp.LocalAddr().(*net.UDPAddr).Port }

// Close frees the port and hangs up on every client.
func (e *Echo) Close() error {
	err := errors.Join(e.udp.Close(), e.web.Close())
	e.hangUp()
	e.serving.Wait()
	return err
}
