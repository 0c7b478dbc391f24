package agent

import (
	"fmt"
	"net"
	"strconv"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/ping"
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

func (a *Agent) listenForPings() (err error) {
	var echo *ping.Echo
	switch a.config.PingListen {
	case noPing:
		return nil
	case "":
		echo, err = a.defaultEcho()
	default:
		echo, err = ping.Listen(a.config.PingListen, a.log)
	}
	if err != nil {
		return flagError("ping-listen", err)
	}
	a.closers = append(a.closers, echo)
	a.pingPort = echo.Port()
	return nil
}

func (a *Agent) defaultEcho() (*ping.Echo, error) {
	host := ""
	if isLoopback(a.config.PublicHost) {
		host = a.config.PublicHost
	}
	echo, err := ping.Listen(net.JoinHostPort(host, defaultPingPort), a.log)
	if err != nil {
		if echo, err = ping.Listen(net.JoinHostPort(host, "0"), a.log); err == nil {
			a.log.Warn().Msgf("port %s is taken, so pings are answered on port %d; --ping-listen names another", defaultPingPort, echo.Port())
		}
	}
	return echo, err
}

func (a *Agent) pingURL() string {
	if a.pingPort == 0 {
		return ""
	}
	return "ws://" + net.JoinHostPort(a.config.PublicHost, strconv.Itoa(a.pingPort)) + "/ws"
}
