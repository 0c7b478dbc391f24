package webhook

import (
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute

	// The number of requests in flight grows by one with each that is taken, and halves with each that fails.
	narrowest, widest = 8, 32
	// downAfter is how many different events must fail in a row before the receiver counts as down.
	downAfter = 8
)

// pace is how hard a receiver may be pressed. A few events that fail pause only
// themselves. A receiver that is down gets one request after each pause. Times
// are in ms on the store's clock.
type pace struct {
	width int
	// failed has the events that failed since one was last taken, and rests counts the pauses in that time.
	failed map[string]bool
	rests  int
	// restUntil ends early when an event is taken. askedUntil, which the receiver asked for, does not.
	restUntil, askedUntil int64
}

func newPace(notBefore int64) pace {
	return pace{width: narrowest, failed: map[string]bool{}, askedUntil: notBefore}
}

func (p *pace) isDown() bool { return len(p.failed) >= downAfter }

func (p *pace) notBefore() int64 { return max(p.restUntil, p.askedUntil) }

// allows returns how many requests may be in flight.
func (p *pace) allows(now int64) int {
	switch {
	case now < p.notBefore():
		return 0
	case p.isDown():
		return 1
	}
	return p.width
}

func (p *pace) noteTaken() {
	clear(p.failed)
	p.width, p.rests, p.restUntil = min(p.width+1, widest), 0, 0
}

// noteFailed sets when the entry is tried again. asked is the pause that the receiver named, if any.
func (p *pace) noteFailed(e *entry, now int64, asked time.Duration) {
	p.width = max(p.width/2, narrowest)
	if asked > 0 {
		p.askedUntil = max(p.askedUntil, now+max(asked, firstPause).Milliseconds())
		return
	}
	e.due = now + backoff(e.attempts).Milliseconds()
	if !p.isDown() {
		p.failed[e.ID] = true
	}
	// Requests that were in flight together count once.
	if p.isDown() && now >= p.restUntil {
		p.rests++
		p.restUntil = now + backoff(p.rests).Milliseconds()
	}
}

// backoff returns the pause after so many failed attempts. Its jitter keeps the
// fleets that share a receiver from all coming back at once.
func backoff(attempts int) time.Duration {
	pause := min(firstPause<<min(attempts-1, 16), longestPause)
	return pause - rand.N(pause/4)
}
