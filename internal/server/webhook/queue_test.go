package webhook

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/registry/api"
)

// The receiver takes events in any order that the queue allows, and now and then another sender takes over.
func TestQueueKeepsOrderWithinRoomsAndProcessesAndSkipsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log := make([]api.Event, rapid.IntRange(1, 4*mostGaps).Draw(t, "events"))
		for i := range log {
			log[i] = api.Event{
				ID:       fmt.Sprint(i+1, "-0"),
				Room:     rapid.SampledFrom([]string{"", "a", "b", "c", "d", "e", "f"}).Draw(t, "room"),
				Instance: rapid.SampledFrom([]string{"p", "q", "r"}).Draw(t, "process"),
			}
		}
		takeOver := func(from progress) queue {
			q := newQueue(readProgress(from.cursor, from.ahead()))
			for _, event := range log {
				if eventid.Compare(event.ID, from.cursor) > 0 {
					q.add(event)
				}
			}
			return q
		}
		taken := map[string]bool{}
		for q := takeOver(progress{cursor: eventid.Start}); len(q.entries) > 0; {
			ready := slices.Collect(q.ready(0))
			for i, e := range q.entries {
				if waits := slices.ContainsFunc(q.entries[:i], func(earlier *entry) bool { return earlier.holdsUp(e) }); waits == slices.Contains(ready, e) {
					t.Fatalf("%s waits for another: %v; and is ready: %v", e.ID, waits, waits)
				}
			}
			e := rapid.SampledFrom(ready).Draw(t, "taken")
			taken[e.ID] = true
			if q.remove(e); rapid.IntRange(0, 9).Draw(t, "takeover") == 9 {
				q = takeOver(q.progress())
			}
		}
		if len(taken) != len(log) {
			t.Fatalf("%d of %d events were sent", len(taken), len(log))
		}
	})
}
