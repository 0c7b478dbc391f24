package ping

import (
	"hash/maphash"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/usher-rooms/usher/internal/support/connlimit"
)

// limits hold for each transport apart, so that forged packets cannot starve the WebSocket.
type limits struct {
	sourceRate, totalRate   rate.Limit
	sourceBurst, totalBurst int
	sourceConns, totalConns int
	lifetime                time.Duration
}

// A source's burst is 40 clients behind one address, measuring five rounds at the same moment.
var defaultLimits = limits{
	sourceRate: 50, sourceBurst: 200, totalRate: 10_000, totalBurst: 10_000,
	sourceConns: 40, totalConns: 1000, lifetime: 30 * time.Second,
}

// limiter hashes sources onto a fixed set of buckets, so that forged ones cost no memory and
// evict nobody. The seed keeps anyone from choosing whose bucket they share.
type limiter struct {
	seed    maphash.Seed
	sources [4096]*rate.Limiter
	total   *rate.Limiter
}

func newLimiter(l limits) *limiter {
	m := &limiter{seed: maphash.MakeSeed(), total: rate.NewLimiter(l.totalRate, l.totalBurst)}
	for i := range m.sources {
		m.sources[i] = rate.NewLimiter(l.sourceRate, l.sourceBurst)
	}
	return m
}

// allow asks the source's bucket first, so that one flood does not spend the total.
func (m *limiter) allow(from netip.Addr) bool {
	return m.sources[maphash.Comparable(m.seed, connlimit.SourceOf(from))%uint64(len(m.sources))].Allow() && m.total.Allow()
}
