package agent

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"

	"github.com/usher-rooms/usher/internal/agent/relay"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/certs"
	"github.com/usher-rooms/usher/registry/api"
)

// The plain ports behind TLS lie outside --ports, which the firewall opens, and above those
// that Linux gives to outgoing connections.
const lowBehind, highBehind = 61000, 65535

func (c Config) checkTLS() error {
	_, high, _ := ParsePorts(c.Ports) // none is the default, and a bad range has its own error
	switch {
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("give both --tls-cert and --tls-key, or neither")
	case c.TLSCert != "" && high >= lowBehind:
		return fmt.Errorf("--ports: with --tls-cert they must lie below %d, where the plain ports behind TLS begin", lowBehind)
	}
	return nil
}

// loadCertificate follows [Agent.load], and readies the agent to end TLS if it has a certificate.
func (a *Agent) loadCertificate() (err error) {
	var held []runner.Port
	for _, p := range a.find(func(p *process) bool { return p.Holding }) {
		held = append(held, portsBehind(p.Ports)...)
	}
	if a.config.TLSCert == "" {
		if len(held) > 0 {
			return fmt.Errorf("%s has game servers whose TLS the agent ends; keep --tls-cert and --tls-key until they have stopped", a.folder.root)
		}
		return nil
	}
	if a.tls, err = certs.Load(a.config.TLSCert, a.config.TLSKey, a.log); err != nil {
		return flagError("tls-cert", err)
	}
	if served, err := a.tls.GetCertificate(nil); err == nil {
		if err := served.Leaf.VerifyHostname(a.config.PublicHost); err != nil {
			a.log.Warn().Err(err).Msg("players will refuse the certificate; give --public-host a name that it covers")
		}
	}
	a.behind = newPortPool(lowBehind, highBehind, nil, held)
	// All agents of a machine share the range, and a port looks free until its server binds it.
	free := a.behind.free
	rand.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	return nil
}

// portsBehind returns the plain ports of those whose TLS the agent ends, as a pool knows them.
func portsBehind(ports []runner.Port) (behind []runner.Port) {
	for _, port := range ports {
		if port.Behind != 0 {
			behind = append(behind, runner.Port{Public: port.Behind})
		}
	}
	return behind
}

// grantBehind gives a plain port to each port whose TLS the agent ends. It needs the lock.
func (a *Agent) grantBehind(ports []runner.Port) error {
	for i, port := range ports {
		if a.tls == nil || port.Transport != api.TransportTLS && port.Transport != api.TransportWSS {
			continue
		}
		taken := a.behind.take(0)
		if taken == nil {
			return fmt.Errorf("too few ports: none of %d-%d is free to stand behind TLS", lowBehind, highBehind)
		}
		if ports[i].Behind = taken[0]; a.config.Runtime == api.RuntimeProcess {
			ports[i].Inside = taken[0]
		}
	}
	return nil
}

// releasePorts needs the lock.
func (a *Agent) releasePorts(ports []runner.Port) {
	a.ports.release(ports)
	if a.behind != nil {
		a.behind.release(portsBehind(ports))
	}
}

// keepRelay starts the relay of a process's TLS ports, unless it runs. It needs p.looking.
func (a *Agent) keepRelay(p *process, server int) error {
	var ports []relay.Port
	for _, port := range p.Ports {
		if port.Behind != 0 {
			ports = append(ports, relay.Port{Address: net.JoinHostPort(a.config.listenHost(), strconv.Itoa(port.Public)), Behind: port.Behind})
		}
	}
	if len(ports) == 0 || relay.Process.Runs(p.dir) {
		return nil
	}
	served, err := a.tls.GetCertificate(nil)
	if err == nil {
		err = relay.Start(p.dir, relay.Job{CertFile: a.config.TLSCert, KeyFile: a.config.TLSKey, Ports: ports, Server: server}, served)
	}
	if err != nil {
		return fmt.Errorf("the agent cannot listen for TLS: %w", err)
	}
	return nil
}

// endRelay follows the end of p.running, after which no look starts it again.
func (a *Agent) endRelay(p *process) {
	p.looking.Lock()
	defer p.looking.Unlock()
	relay.Process.End(p.dir)
}
