package loadtest

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/loadtest/pace"
)

// holds finds a seat that is sold twice. It knows until when each seat is surely held: from its answer, to a hold after its request.
type holds struct {
	mu    sync.Mutex
	seats int
	rooms map[int]*heldRoom
	// tickets has the digests of the newest, and older those of as many before them.
	tickets, older map[uint64]struct{}
}

type heldRoom struct {
	match int
	until []pace.Time
}

func (h *holds) add(room, match int, ticket string, until pace.Time) error {
	const ticketsKept = 500_000
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tickets == nil || len(h.tickets) == ticketsKept {
		h.tickets, h.older = map[uint64]struct{}{}, h.tickets
	}
	digest := xxh3.HashString(ticket)
	_, isNew := h.tickets[digest]
	if _, isOld := h.older[digest]; isNew || isOld {
		return errors.New("the same ticket was given twice")
	}
	h.tickets[digest] = struct{}{}

	held, now := h.rooms[room], pace.Now()
	if held == nil || held.match < match {
		held = &heldRoom{match: match, until: make([]pace.Time, h.seats)}
		h.rooms[room] = held
	}
	if held.match > match || until <= now {
		return nil
	}
	free := slices.IndexFunc(held.until, func(t pace.Time) bool { return t <= now })
	if free < 0 {
		return fmt.Errorf("a seat was given while all %d that were free were held", h.seats)
	}
	held.until[free] = until
	return nil
}
