package agent

import (
	"context"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"time"
)

// bridged is a runtime whose processes have a loopback of their own.
type bridged interface {
	Gateway(ctx context.Context) (netip.Addr, error)
}

// forward lets containers reach a front end on the machine's loopback, through the address that they have for the machine.
func (a *Agent) forward(ctx context.Context) error {
	runtime, ok := a.runtime.(bridged)
	usher := a.config.usherURL()
	if !ok || a.config.ProcessURL != "" || !IsLoopback(usher.Hostname()) {
		return nil
	}
	listener, err := a.listenOnGateway(ctx, runtime)
	if err != nil {
		return fmt.Errorf("containers cannot reach usher at %s, and the agent cannot forward to it: %w; give --process-url an address of usher that they can reach", usher, err)
	}
	// The agent's own calls tell of an outage.
	quiet := stdlog.New(io.Discard, "", 0)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: quiet, Handler: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(usher) }, FlushInterval: -1, ErrorLog: quiet,
		Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	}}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	a.closers = append(a.closers, server)
	a.config.ProcessURL = "http://" + listener.Addr().String()
	a.log.Info().Msgf("containers reach usher through the agent, at %s; --process-url names another way", a.config.ProcessURL)
	return nil
}

func (a *Agent) listenOnGateway(ctx context.Context, runtime bridged) (net.Listener, error) {
	gateway, err := runtime.Gateway(ctx)
	if err != nil {
		return nil, err
	}
	listen := func(port int) (net.Listener, error) {
		// An engine may make its bridge only for the first container.
		return (&net.ListenConfig{Control: bindAhead}).Listen(ctx, "tcp", netip.AddrPortFrom(gateway, uint16(port)).String())
	}
	saved := &a.folder.machine.ForwardPort
	listener, err := listen(*saved)
	if err != nil && *saved != 0 {
		a.log.Warn().Err(err).Msg("the port at which containers reached usher is taken, so those that already run cannot reach it")
		listener, err = listen(0)
	}
	if err != nil {
		return nil, err
	}
	if port := listener.Addr().(*net.TCPAddr).Port; port != *saved {
		*saved = port
		if err := a.folder.saveIdentity(); err != nil {
			listener.Close()
			return nil, err
		}
	}
	return listener, nil
}
