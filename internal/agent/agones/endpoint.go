package agones

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"syscall"
	"time"

	"connectrpc.com/connect"

	"github.com/usher-rooms/usher/internal/agent/helper"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
)

// Ports are where a server finds the protocol on loopback. Both are 0 for one that does not use it.
type Ports struct{ GRPC, HTTP int }

// DefaultPorts are Agones's.
var DefaultPorts = Ports{9357, 9358}

// Variables tell an SDK of the ports.
func (p Ports) Variables() map[string]string {
	if p == (Ports{}) {
		return nil
	}
	return map[string]string{"AGONES_SDK_GRPC_PORT": strconv.Itoa(p.GRPC), "AGONES_SDK_HTTP_PORT": strconv.Itoa(p.HTTP)}
}

// Placeholders tell a server whose SDK reads no variable.
func (p Ports) Placeholders() map[string]string {
	if p == (Ports{}) {
		return nil
	}
	return map[string]string{placeholder.AgonesPort: strconv.Itoa(p.HTTP)}
}

// Endpoint is some ports, and their listeners.
type Endpoint struct {
	Ports
	Listeners []net.Listener
}

// Listen opens ports on loopback, or free ones for 0.
func Listen(wanted Ports) (Endpoint, error) {
	e := Endpoint{Ports: wanted}
	for _, port := range []*int{&e.GRPC, &e.HTTP} {
		pair, err := listenOnLoopback(*port)
		if err != nil {
			helper.Close(e.Listeners)
			return Endpoint{}, fmt.Errorf("cannot listen for the Agones SDK: %w", err)
		}
		*port, e.Listeners = pair[0].Addr().(*net.TCPAddr).Port, append(e.Listeners, pair...)
	}
	return e, nil
}

// listenOnLoopback takes the port in IPv6 too, if there is that. The SDKs call localhost, where a stranger must not answer.
func listenOnLoopback(port int) ([]net.Listener, error) {
	for tries := 1; ; tries++ {
		four, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return nil, err
		}
		six, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: four.Addr().(*net.TCPAddr).Port})
		if err == nil {
			return []net.Listener{four, six}, nil
		} else if !errors.Is(err, syscall.EADDRINUSE) {
			return []net.Listener{four}, nil
		}
		if four.Close(); port != 0 || tries == 10 {
			return nil, err
		}
	}
}

// caller is the key, in a connection's context, of the function that checks who made it.
type caller struct{}

// Serve answers the process pid and its descendants, or with 0 anyone, until stop. Each port takes gRPC and REST.
func (s *Server) Serve(listeners []net.Listener, pid int) (stop func()) {
	routes := s.routes()
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, caller{}, sync.OnceValue(func() error {
				if pid == 0 {
					return nil
				}
				return watch.CheckCaller(pid, c.RemoteAddr().(*net.TCPAddr).Port, c.LocalAddr().(*net.TCPAddr).Port)
			}))
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := r.Context().Value(caller{}).(func() error)(); err != nil {
				w.Header().Set("Connection", "close")
				answer(w, nil, connect.NewError(connect.CodePermissionDenied, err))
				return
			}
			routes.ServeHTTP(w, r)
		}),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	for _, listener := range listeners {
		go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	}
	return func() { _ = server.Close() }
}
