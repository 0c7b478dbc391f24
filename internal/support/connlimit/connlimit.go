// Package connlimit bounds what many callers hold at once, such as connections, in all and for each of them.
package connlimit

import (
	"net"
	"net/netip"
	"sync"
)

// SourceOf is what one subscriber holds: an IPv4 address, or an IPv6 /64.
func SourceOf(address netip.Addr) netip.Addr {
	if address = address.Unmap(); address.Is4() {
		return address
	}
	return netip.PrefixFrom(address, 64).Masked().Addr()
}

// Limit counts open connections. It is safe for concurrent use.
type Limit struct {
	most, mostOfSource int

	mu       sync.Mutex
	total    int
	bySource map[netip.Addr]int
}

// NewLimit returns a limit of so many connections in all, and so many from one source.
func NewLimit(most, mostOfSource int) *Limit {
	return &Limit{most: most, mostOfSource: mostOfSource, bySource: map[netip.Addr]int{}}
}

// Enter counts a connection until leave is called, or finds no room for it.
func (l *Limit) Enter(conn *net.TCPConn) (leave func(), admitted bool) {
	source := SourceOf(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr())
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total >= l.most || l.bySource[source] >= l.mostOfSource {
		return nil, false
	}
	l.total++
	l.bySource[source]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.total--
		if l.bySource[source]--; l.bySource[source] == 0 {
			delete(l.bySource, source)
		}
	}, true
}
