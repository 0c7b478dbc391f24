package webhook

import (
	"errors"
	"slices"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/registry/api"
)

// delivery is what the holder of a fleet's lease remembers between passes. It
// decides what is sent next, and touches neither the store nor the network.
type delivery struct {
	// claim is the latest. Its state is what the store has.
	claim   claim
	queue   queue
	pace    pace
	failure failure
	sending int
	// released is set when an event was taken that held up another.
	released bool
}

func newDelivery(c claim) *delivery {
	return &delivery{claim: c, queue: newQueue(readProgress(c.cursor, c.ahead)), pace: newPace(c.retryAt), failure: c.failure}
}

// renew takes a later claim, unless that shows the delivery to be out of date.
func (d *delivery) renew(c claim) bool {
	if !c.ours || c.version != d.claim.version || c.state != d.claim.state || d.queue.isOvertaken(c.lostTo) {
		return false
	}
	d.claim = c
	return true
}

func (d *delivery) wantsEvents() bool {
	return !d.queue.isFull() && eventid.Compare(d.queue.read, d.claim.newest) < 0
}

func (d *delivery) add(events []api.Event) {
	for _, event := range events {
		d.queue.add(event)
	}
	// A failure that another sender met lasts until the oldest event is taken.
	if d.failure.Attempts > 0 && len(d.queue.entries) > 0 && !d.hasFailedEntry() {
		d.queue.entries[0].attempts = 1
	}
}

// start returns the entries to send now. Each must come back through taken, failed or abandoned.
func (d *delivery) start() (next []*entry) {
	free := d.pace.allows(d.claim.now) - d.sending
	if free <= 0 || d.failure.Paused {
		return nil
	}
	for e := range d.queue.ready(d.claim.now) {
		if !d.pace.isDown() {
			if next = append(next, e); len(next) == free {
				break
			}
		} else if next == nil || e.attempts <= next[0].attempts {
			// The newest of the least tried is the likeliest to be taken, if the fault lies with a run of events.
			next = []*entry{e}
		}
	}
	for _, e := range next {
		e.sending = true
	}
	d.sending += len(next)
	return next
}

// abandoned takes back an entry whose attempt says nothing about the receiver.
func (d *delivery) abandoned(e *entry) {
	e.sending = false
	d.sending--
}

func (d *delivery) taken(e *entry) {
	d.abandoned(e)
	d.queue.remove(e)
	d.released = d.released || slices.ContainsFunc(d.queue.entries, e.holdsUp)
	d.pace.noteTaken()
	if e.attempts > 0 && !d.hasFailedEntry() {
		d.failure = failure{}
	}
}

func (d *delivery) failed(e *entry, cause error) {
	d.abandoned(e)
	e.attempts++
	answer, _ := errors.AsType[refusal](cause)
	d.pace.noteFailed(e, d.claim.now, answer.retryAfter)
	if d.failure.Attempts++; d.failure.Attempts == 1 {
		d.failure.Since = d.claim.now
	}
	if !d.failure.Paused {
		d.failure.Cause, d.failure.Paused = cause.Error(), answer.isGone()
	}
}

func (d *delivery) hasFailedEntry() bool {
	return slices.ContainsFunc(d.queue.entries, func(e *entry) bool { return e.attempts > 0 })
}

// state returns what the store should have.
func (d *delivery) state() state {
	p := d.queue.progress()
	s := state{cursor: p.cursor, ahead: p.ahead(), failure: d.failure}
	if d.failure.Attempts > 0 {
		s.retryAt = d.pace.notBefore()
	}
	return s
}
