package webhook

import (
	"time"

	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// findEvery is how often a sender asks the reaper for the fleets that have a webhook, which may have been set elsewhere.
const findEvery = time.Second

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

// Wake has a fleet's webhook looked at now.
func (s *Sender) Wake(fleet store.Fleet) { s.ensureLoop(fleet, true) }

// ensureLoop gives each fleet a loop of its own, so that a slow receiver holds up no other.
func (s *Sender) ensureLoop(fleet store.Fleet, hurry bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wake := s.loops[fleet]; wake != nil && hurry {
		wait.Wake(wake)
	} else if wake == nil && s.ctx.Err() == nil {
		wake = make(chan struct{}, 1)
		s.loops[fleet] = wake
		s.running.Go(func() { s.serve(fleet, wake) })
	}
}

func (s *Sender) findWebhooks() {
	for {
		for _, fleet := range s.registry.FleetsWithWebhooks() {
			s.ensureLoop(fleet, false)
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
