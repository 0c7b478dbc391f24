// Package webhook sends each fleet's events to its webhook: signed, at least
// once, and in order within each room and process. Every front end runs a
// sender, and a lease in the fleet lets one of them send at a time.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/endpoint"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// pollEvery is how often the lease's holder looks for events, and
	// standByEvery how often the others look at the lease.
	pollEvery    = 200 * time.Millisecond
	standByEvery = time.Second

	pageSize = 250
)

// Sender is one front end's part in sending webhooks.
type Sender struct {
	id           string
	store        *store.Store
	registry     *rooms.Registry
	client       *http.Client
	allowPrivate bool

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// loops has a channel that wakes it for each fleet with a webhook.
	loops map[store.Fleet]chan struct{}
	// deliveries has a *delivery for each fleet whose lease this sender holds. Only the fleet's loop uses it.
	deliveries sync.Map
}

func newSender(st *store.Store, r *rooms.Registry, allowPrivate bool) *Sender {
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

// pass sends a fleet's events for as long as some are due and this sender's to
// send. It returns the time until the next pass, and whether one is needed.
func (s *Sender) pass(ctx context.Context, fleet store.Fleet) (wait time.Duration, needed bool) {
	c, err := s.claim(ctx, fleet)
	if err != nil { // the store logs an outage
		return standByEvery, true
	}
	wait = standByEvery
	if !c.ours {
		s.deliveries.Delete(fleet)
	} else if err := s.send(ctx, fleet, s.deliveryFor(fleet, c)); err == nil || errors.Is(err, errOutdated) {
		wait = pollEvery
	}
	return wait, c.exists
}

func (s *Sender) deliveryFor(fleet store.Fleet, c claim) *delivery {
	known, _ := s.deliveries.Load(fleet)
	d, ok := known.(*delivery)
	if !ok || !d.renew(c) {
		d = newDelivery(c)
		s.deliveries.Store(fleet, d)
	}
	return d
}

// outcome is the end of one attempt.
type outcome struct {
	entry *entry
	err   error
}

// send returns with no request in flight. Its error is never the receiver's.
func (s *Sender) send(ctx context.Context, fleet store.Fleet, d *delivery) error {
	ctx, cancel := context.WithCancel(ctx)
	outcomes := make(chan outcome, widest)
	err := s.sendWhileDue(ctx, fleet, d, outcomes)
	cancel()
	for d.sending > 0 {
		if o := <-outcomes; o.err == nil {
			d.taken(o.entry)
		} else {
			d.abandoned(o.entry)
		}
	}
	return cmp.Or(err, s.settle(ctx, fleet, d))
}

func (s *Sender) sendWhileDue(ctx context.Context, fleet store.Fleet, d *delivery, outcomes chan outcome) (err error) {
	tick := time.NewTicker(pollEvery)
	defer tick.Stop()
	for err == nil {
		// Answers that came together share one call to the store.
		if len(outcomes) == 0 {
			if err := s.start(ctx, fleet, d, outcomes); err != nil {
				return err
			}
		}
		var reading <-chan struct{}
		if d.wantsEvents() {
			reading = atOnce
		} else if d.sending == 0 {
			return nil
		}
		select {
		case <-reading:
			err = s.read(ctx, fleet, d)
		case o := <-outcomes:
			err = s.note(ctx, fleet, d, o)
		case <-tick.C:
			if err = s.settle(ctx, fleet, d); err == nil {
				err = s.renew(ctx, fleet, d)
			}
		}
	}
	return err
}

// start begins the requests that are due. Before an event goes that waited for another, the store
// learns that the other was taken, so a sender that has lost its lease finds out and sends no more.
func (s *Sender) start(ctx context.Context, fleet store.Fleet, d *delivery, outcomes chan<- outcome) error {
	if d.released {
		if err := s.settle(ctx, fleet, d); err != nil {
			return err
		}
		d.released = false
	}
	hook := d.claim.hook
	for _, e := range d.start() {
		go func() { outcomes <- outcome{e, post(ctx, s.client, hook, e.Event)} }()
	}
	return nil
}

// atOnce is always ready.
var atOnce = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func (s *Sender) read(ctx context.Context, fleet store.Fleet, d *delivery) error {
	page, err := s.registry.Events(ctx, fleet, d.queue.read, pageSize)
	if err == nil && len(page.Events) == 0 {
		return errOutdated // the fleet has gone since the claim
	}
	d.add(page.Events)
	return err
}

func (s *Sender) note(ctx context.Context, fleet store.Fleet, d *delivery, o outcome) error {
	if o.err == nil {
		d.taken(o.entry)
		return nil
	}
	// A pause counts from the store's present time. This also fails for a request that a shutdown cut off.
	err := cmp.Or(ctx.Err(), s.renew(ctx, fleet, d))
	if err != nil {
		d.abandoned(o.entry)
	} else {
		d.failed(o.entry, o.err)
	}
	return err
}

// logChange logs when a receiver starts to fail, is gone or is back, and not each attempt between.
func (s *Sender) logChange(fleet store.Fleet, before, after failure) {
	switch {
	case after.Attempts > 0 && before.Attempts == 0, after.Paused && !before.Paused:
		s.store.Log().Warn().Stringer("fleet", fleet).Str("error", after.Cause).Msg("the webhook fails; its events wait")
	case after.Attempts == 0 && before.Attempts > 0:
		s.store.Log().Info().Stringer("fleet", fleet).Msg("the webhook takes events again")
	}
}
