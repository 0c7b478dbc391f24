package webhook

import (
	"time"

	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// findEvery is how soon a sender finds a webhook that was set elsewhere. One
	// read in that time is all that a fleet without a webhook costs.
	findEvery = 5 * time.Second
	// findPause spreads those reads out where there are thousands of fleets.
	findPause = 2 * time.Millisecond
)

// Start sends the webhooks of a registry on a store, until [Sender.Stop].
func Start(st *store.Store, r *rooms.Registry, allowPrivate bool) *Sender {
	s := newSender(st, r, allowPrivate)
	s.running.Go(s.findWebhooks)
	return s
}

// Stop gives up the requests under way, and returns when the leases are released.
func (s *Sender) Stop() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
	s.client.CloseIdleConnections()
}

// Wake has a fleet's webhook looked at now. Each has a loop of its own, so that
// a slow receiver holds up no other.
func (s *Sender) Wake(fleet store.Fleet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wake := s.loops[fleet]; wake != nil {
		wait.Wake(wake)
	} else if s.ctx.Err() == nil {
		wake = make(chan struct{}, 1)
		s.loops[fleet] = wake
		s.running.Go(func() { s.serve(fleet, wake) })
	}
}

func (s *Sender) findWebhooks() {
	for {
		fleets, _ := s.store.Fleets(s.ctx, "") // the store logs an outage, and the next round tries again
		for _, fleet := range fleets {
			c, err := s.claim(s.ctx, fleet)
			if c.exists || c.trimming {
				s.Wake(fleet)
			}
			if s.ctx.Err() != nil && (c.ours || err != nil) {
				s.release(fleet) // the claim came too late for a loop to do this
			}
			if !wait.For(s.ctx, findPause) {
				return
			}
		}
		if !wait.For(s.ctx, findEvery) {
			return
		}
	}
}

func (s *Sender) serve(fleet store.Fleet, wake chan struct{}) {
	for {
		pause, needed := s.pass(s.ctx, fleet)
		if !needed && s.forget(fleet, wake) {
			return
		}
		if !wait.ForOr(s.ctx, pause, wake) {
			s.release(fleet)
			return
		}
	}
}

// forget drops a fleet's loop, unless it was woken since it found no webhook.
func (s *Sender) forget(fleet store.Fleet, wake chan struct{}) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(wake) > 0 {
		return false
	}
	delete(s.loops, fleet)
	return true
}
