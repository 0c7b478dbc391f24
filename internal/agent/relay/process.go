package relay

import (
	"crypto/tls"
	"crypto/x509"
	"net"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/helper"
	"github.com/usher-rooms/usher/internal/support/certs"
)

// Process is the helper that relays for one server.
var Process = helper.Kind{Name: "usher-relay", Pipe: "relay.v1"}

func init() { Process.Main(run) }

// Job is what the relay of one server does.
type Job struct {
	CertFile, KeyFile string
	Ports             []Port
	// Server is the PID with which it ends, even if no agent says so.
	Server int
}

// Port is a public address, and the plain port behind it.
type Port struct {
	Address string
	Behind  int
}

// order has the pair in use, since the files may be broken just now.
type order struct {
	Job
	Chain [][]byte
	Key   []byte
}

// Start returns once the ports take connections.
func Start(dir string, job Job, served *tls.Certificate) error {
	key, err := x509.MarshalPKCS8PrivateKey(served.PrivateKey)
	if err != nil {
		return err
	}
	var listeners []net.Listener
	defer func() { helper.Close(listeners) }()
	for _, port := range job.Ports {
		listener, err := net.Listen("tcp", port.Address)
		if err != nil {
			return err
		}
		listeners = append(listeners, listener)
	}
	return Process.Start(dir, order{job, served.Certificate, key}, nil, listeners)
}

func run() error {
	var o order
	listeners, err := helper.Inherit(&o)
	if err != nil {
		return err
	}
	key, err := x509.ParsePKCS8PrivateKey(o.Key)
	if err != nil {
		return err
	}
	// The agent logs what is wrong with the files.
	r := New(certs.Renew(&tls.Certificate{Certificate: o.Chain, PrivateKey: key}, o.CertFile, o.KeyFile, zerolog.Nop()), DefaultLimits)
	var shuts []func()
	for i, port := range o.Ports {
		shuts = append(shuts, r.Serve(listeners[i], port.Behind))
	}
	helper.AwaitEnd(o.Server, func() {})
	for _, shut := range shuts {
		shut()
	}
	helper.Release()
	r.tasks.Wait()
	return nil
}
