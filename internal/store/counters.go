package store

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Counters has what this process has sent through a store. The registry counts into it and /metrics reads
// it, so that neither knows the other.
type Counters struct {
	// Beats were taken. Their rooms were either DigestHits or Decoded.
	Beats, DigestHits, Decoded atomic.Uint64

	mu           sync.Mutex
	reservations map[string]uint64
	queues       []Queue
}

// BatcherStats counts what a batcher has done, over all fleets.
type BatcherStats struct {
	// Calls were made, with so many Jobs of so much Weight in all. Refused jobs were never sent.
	Calls, Jobs, Weight, Refused uint64
	// Waiting is the weight that waits now.
	Waiting int
}

// Stats returns the counts so far.
func (b *Batcher[J]) Stats() BatcherStats {
	b.mu.Lock()
	defer b.mu.Unlock()
	stats := b.stats
	for _, l := range b.lanes {
		stats.Waiting += l.weight
	}
	return stats
}

// Queue is a batcher as /metrics sees it.
type Queue struct {
	Name  string
	Stats func() BatcherStats
	// CallWeight is the weight of a full call.
	CallWeight int
}

// Counters returns the store's counts.
func (s *Store) Counters() *Counters { return &s.counters }

// Named has a batcher shown in its store's counters.
func (b *Batcher[J]) Named(name string) *Batcher[J] {
	t := b.store.Counters()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queues = append(t.queues, Queue{name, b.Stats, b.CallWeight})
	return b
}

// Queues returns the batchers that were named.
func (t *Counters) Queues() []Queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.queues)
}

// CountBeat counts a beat that was taken.
func (t *Counters) CountBeat(unchanged, decoded int) {
	t.Beats.Add(1)
	t.DigestHits.Add(uint64(unchanged))
	t.Decoded.Add(uint64(decoded))
}

// CountReservation counts one under its outcome, which must be one of a fixed set.
func (t *Counters) CountReservation(outcome string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reservations == nil {
		t.reservations = map[string]uint64{}
	}
	t.reservations[outcome]++
}

// Reservations returns their number by outcome.
func (t *Counters) Reservations() map[string]uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.reservations)
}
