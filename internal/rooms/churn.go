package rooms

import "sync/atomic"

// churn notices when every report has changed, as when servers put a clock in
// theirs. Asking Redis first is then a wasted call, which is most of the cost of
// a beat of one room. A beat that skips the question is taken just the same.
type churn struct{ misses atomic.Int64 }

const (
	missesBeforeSkipping = 256
	askEvery             = 16
)

// saw notes whether a beat had nothing but changed reports.
func (c *churn) saw(onlyMisses bool) {
	if onlyMisses {
		c.misses.Add(1)
	} else if c.misses.Load() != 0 {
		c.misses.Store(0)
	}
}

// skip reports whether to send a report without asking. Some still ask, and one hit ends the skipping.
func (c *churn) skip() bool {
	return c.misses.Load() >= missesBeforeSkipping && c.misses.Add(1)%askEvery != 0
}
