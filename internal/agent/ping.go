package agent

import (
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/usher-rooms/usher/internal/agent/ping"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

const (
	defaultPingPort = "8471"
	noPing          = "off"
)

func checkPingListen(address string) error {
	_, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); address != noPing && (err != nil || portErr != nil) {
		return fmt.Errorf("%s is not HOST:PORT, :PORT or %s", limits.Quote(address), noPing)
	}
	return nil
}

func (c Config) checkPingUDPPorts() error {
	if len(c.PingUDPPorts) > 0 && c.PingListen == noPing {
		return errors.New("there is no echo with --ping-listen off")
	}
	for _, port := range c.PingUDPPorts {
		if port < 1 || port > limits.Port {
			return fmt.Errorf("%d is not a port from 1 to %d", port, limits.Port)
		}
	}
	return nil
}

func (a *Agent) listenForPings() (err error) {
	var echo *ping.Echo
	switch a.config.PingListen {
	case noPing:
		return nil
	case "":
		echo, err = a.defaultEcho()
	default:
		echo, err = ping.Listen(a.config.PingListen, a.tls, a.log)
	}
	if err != nil {
		return flagError("ping-listen", err)
	}
	a.closers = append(a.closers, echo)
	a.pingPort = echo.Port()
	for _, port := range a.config.PingUDPPorts {
		if err := echo.AddUDP(port); err != nil {
			return flagError("ping-udp-ports", err)
		}
	}
	return nil
}

func (a *Agent) defaultEcho() (*ping.Echo, error) {
	host := a.config.listenHost()
	echo, err := ping.Listen(net.JoinHostPort(host, defaultPingPort), a.tls, a.log)
	if err != nil {
		if echo, err = ping.Listen(net.JoinHostPort(host, "0"), a.tls, a.log); err == nil {
			a.log.Warn().Msgf("port %s is taken, so pings are answered on port %d; --ping-listen names another", defaultPingPort, echo.Port())
		}
	}
	return echo, err
}

func (a *Agent) pingURL() string {
	if a.pingPort == 0 {
		return ""
	}
	scheme := "ws://"
	if a.tls != nil {
		scheme = "wss://"
	}
	return scheme + net.JoinHostPort(a.config.PublicHost, strconv.Itoa(a.pingPort)) + "/ws"
}
