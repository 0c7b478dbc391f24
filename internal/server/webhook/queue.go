package webhook

import (
	"iter"
	"slices"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/registry/api"
)

// No more is read from the log while a queue has this many events, or this many bytes of results.
const (
	mostQueued      = 1000
	mostQueuedBytes = 8 << 20
)

// entry is an event that the receiver has yet to take.
type entry struct {
	api.Event
	// previous is the id of the event before it in the log.
	previous string
	sending  bool
	attempts int
	// due is when it may be tried again, in ms on the store's clock.
	due int64
}

// holdsUp reports whether another entry waits for this one, by the rule of [queue.ready].
func (e *entry) holdsUp(other *entry) bool {
	if e.Room != "" && other.Room != "" {
		return e.Room == other.Room
	}
	return e.Instance == other.Instance
}

// queue has the events that were read from a fleet's log and are not yet taken, oldest first.
type queue struct {
	entries []*entry
	bytes   int
	// read is the id of the last event that was read.
	read string
	// inherited is how far the delivery was when this queue began.
	inherited progress
}

func newQueue(from progress) queue { return queue{read: from.cursor, inherited: from} }

func (q *queue) isFull() bool { return len(q.entries) >= mostQueued || q.bytes >= mostQueuedBytes }

// add takes the next event of the log.
func (q *queue) add(event api.Event) {
	if event.Type == api.EventsLost || !q.inherited.hasTaken(event.ID) {
		q.entries = append(q.entries, &entry{Event: event, previous: q.read})
		q.bytes += len(event.Result)
	}
	q.read = event.ID
}

func (q *queue) remove(e *entry) {
	at := slices.Index(q.entries, e)
	q.entries = slices.Delete(q.entries, at, at+1)
	q.bytes -= len(e.Result)
}

// isOvertaken reports whether the log has dropped an event of the queue, given the last that it dropped.
func (q *queue) isOvertaken(lostTo string) bool {
	if len(q.entries) == 0 {
		return false
	}
	oldest := q.entries[0]
	order := eventid.Compare(oldest.ID, lostTo)
	return order < 0 || order == 0 && oldest.Type != api.EventsLost
}

func (q *queue) progress() progress {
	p := progress{cursor: q.read, through: slices.MaxFunc([]string{q.read, q.inherited.through}, eventid.Compare)}
	if len(q.entries) > 0 {
		p.cursor = q.entries[0].previous
	}
	for _, e := range q.entries {
		p.gaps = append(p.gaps, e.ID)
	}
	for _, id := range q.inherited.gaps {
		if eventid.Compare(id, q.read) > 0 {
			p.gaps = append(p.gaps, id)
		}
	}
	return p
}

// ready yields the entries that are due and wait for no earlier one. A room's
// event waits for those of the same room, and for those of its process. A
// process's waits for its own and for those of all its rooms. So the rooms of
// one process do not wait for each other. Everything waits for events.lost.
func (q *queue) ready(now int64) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		rooms, processes, instances := map[string]bool{}, map[string]bool{}, map[string]bool{}
		for _, e := range q.entries {
			var waits bool
			if e.Room != "" {
				waits = rooms[e.Room] || processes[e.Instance]
				rooms[e.Room] = true
			} else if e.Instance != "" {
				waits = instances[e.Instance]
				processes[e.Instance] = true
			}
			instances[e.Instance] = true
			if !waits && !e.sending && e.due <= now && !yield(e) || e.Type == api.EventsLost {
				return
			}
		}
	}
}
