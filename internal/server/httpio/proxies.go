package httpio

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/support/connlimit"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Proxies are the networks whose word on a client is believed.
type Proxies []netip.Prefix

// ParseProxies takes addresses and networks.
func ParseProxies(texts []string) (all Proxies, err error) {
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network = netip.PrefixFrom(address, address.BitLen())
		} else if err != nil {
			return nil, fmt.Errorf("%s is neither an IP address nor a network such as 10.0.0.0/8", limits.Quote(text))
		}
		all = append(all, network)
	}
	return all, nil
}

func (p Proxies) has(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	address, _ := netip.AddrFromSlice(ctx.RemoteIP())
	return address.Unmap()
}

// Source returns where a request comes from. Each proxy adds its own peer at the end of
// X-Forwarded-For, so what stands before the last address that is no proxy's is the client's own word.
func (p Proxies) Source(ctx *fasthttp.RequestCtx) netip.Addr {
	address := peer(ctx)
	for _, hop := range slices.Backward(strings.Split(string(bytes.Join(ctx.Request.Header.PeekAll("X-Forwarded-For"), []byte(","))), ",")) {
		before, ok := parseHop(strings.TrimSpace(hop))
		if !ok || !p.has(address) {
			break
		}
		address = before
	}
	return connlimit.SourceOf(address)
}

// parseHop also takes an address with a port, as some load balancers write it.
func parseHop(text string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap(), true
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}

// CameOverTLS reports whether the client used TLS, to this front end or to a proxy.
func (p Proxies) CameOverTLS(ctx *fasthttp.RequestCtx) bool {
	return ctx.IsTLS() || p.has(peer(ctx)) && string(ctx.Request.Header.Peek("X-Forwarded-Proto")) == "https"
}
