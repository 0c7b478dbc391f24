// Package webhook sends each fleet's events to its webhook: signed, in order
// and at least once. Every front end runs a sender, and a lease in the fleet
// lets one of them send at a time.
package webhook

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/webhook/endpoint"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// pollEvery is how often the lease's holder looks for events, and
	// standByEvery how often the others look at the lease.
	pollEvery    = 200 * time.Millisecond
	standByEvery = time.Second

	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
)

// Sender is one front end's part in sending webhooks.
type Sender struct {
	id           string
	store        *store.Store
	registry     *registry.Registry
	client       *http.Client
	allowPrivate bool

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// loops has a channel that wakes it for each fleet with a webhook.
	loops map[store.Fleet]chan struct{}
}

func newSender(st *store.Store, r *registry.Registry, allowPrivate bool) *Sender {
	s := &Sender{
		id: store.RandomID(9), store: st, registry: r, client: newClient(allowPrivate), allowPrivate: allowPrivate,
		loops: map[store.Fleet]chan struct{}{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Check refuses a webhook that this sender can tell it would never send to.
func (s *Sender) Check(hook api.Webhook) error {
	if s.allowPrivate {
		return endpoint.Check(hook)
	}
	return endpoint.CheckPublic(hook)
}

// pass sends up to a page of a fleet's events, if they are due and this sender's
// to send. It returns the time until the next pass, and whether there is a webhook.
func (s *Sender) pass(ctx context.Context, fleet store.Fleet) (wait time.Duration, exists bool) {
	c, err := s.claim(ctx, fleet)
	switch {
	case err != nil: // the store logs an outage
		return standByEvery, true
	case !c.ours:
		return standByEvery, c.exists
	case c.dueIn < 0:
		return pollEvery, true
	case c.dueIn > 0:
		return min(c.dueIn, renewEvery), true
	case s.send(ctx, fleet, c) != nil:
		return standByEvery, true
	}
	return 0, true
}

// send stops at the first event that fails. Its error is the store's, not the receiver's.
func (s *Sender) send(ctx context.Context, fleet store.Fleet, c claim) error {
	ctx, cancel := context.WithCancel(ctx)
	var keeping sync.WaitGroup
	defer keeping.Wait()
	defer cancel()
	version := c.version
	keeping.Go(func() {
		s.keep(ctx, fleet, version)
		cancel()
	})

	limit := 0
	if c.attempts > 0 {
		limit = 1 // the rest would most likely be read in vain
	}
	page, err := s.registry.Events(ctx, registry.Fleet(fleet), c.cursor, limit)
	if err != nil {
		return err
	}
	for _, event := range page.Events {
		failure := post(ctx, s.client, c.hook, event)
		if failure != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		holds, err := s.settle(ctx, fleet, c, event.ID, failure)
		if !holds {
			return err
		}
		s.logChange(fleet, c.attempts > 0, failure)
		if failure != nil {
			break
		}
		c.cursor, c.attempts = event.ID, 0
	}
	return nil
}

// logChange logs when a receiver starts to fail and when it is back, not each attempt between.
func (s *Sender) logChange(fleet store.Fleet, wasFailing bool, failure error) {
	switch {
	case failure != nil && !wasFailing:
		s.store.Log().Warn().Stringer("fleet", fleet).Err(failure).Msg("the webhook fails; its events wait")
	case failure == nil && wasFailing:
		s.store.Log().Info().Stringer("fleet", fleet).Msg("the webhook takes events again")
	}
}

// backoff returns the pause after so many failed attempts. Its jitter keeps the
// fleets that share a receiver from all coming back at once.
func backoff(attempts int) time.Duration {
	pause := min(firstPause<<min(attempts-1, 16), longestPause)
	return pause - rand.N(pause/4)
}
