//go:build linux

package faults

import (
	"fmt"
	"strings"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/testing/must"
)

// proxy is a toxiproxy on loopback, at Listen.
type proxy struct {
	*toxiproxy.Proxy
	t *testing.T
}

func newProxy(t *testing.T, target string) proxy {
	t.Helper()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := proxy{toxiproxy.NewProxy(server, target, fmt.Sprint("127.0.0.1:", claimPort(t)), target), t}
	must.Do(t, p.Start())
	t.Cleanup(p.Stop)
	return p
}

// spoil puts a toxic on a stream: "upstream" for requests, or "downstream" for replies.
func (p proxy) spoil(stream, toxic, attributes string) {
	p.t.Helper()
	_, err := p.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, toxic, stream, attributes)))
	must.Do(p.t, err)
}

// swallow drops all that is sent on a stream. Healing then ends the connections that lost something.
func (p proxy) swallow(stream string) {
	p.t.Helper()
	p.spoil(stream, "timeout", `{"timeout": 0}`)
}

func (p proxy) heal() { p.Toxics.ResetToxics(p.t.Context()) }

// point ends all connections, and sends new ones to another address.
func (p proxy) point(target string) {
	p.t.Helper()
	must.Do(p.t, p.Update(&toxiproxy.Proxy{Listen: p.Listen, Upstream: target, Enabled: true}))
}
