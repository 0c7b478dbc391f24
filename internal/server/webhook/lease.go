package webhook

import (
	"context"
	"errors"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// leaseLength outlasts pollEvery and a call to Redis that fails, so a sender
// that is cut off has given up its requests before another may begin.
const leaseLength = 5 * time.Second

var (
	claimWebhook = store.NewScript[struct {
		Exists bool
		Lease  *struct {
			Now, RetryAt                                        int64
			URL, Secret, Version, Cursor, Ahead, Newest, LostTo string
			Failure                                             failure
		}
	}]("admin/webhook_claim")
	settleWebhook  = store.NewScript[struct{ Outdated bool }]("admin/webhook_settle")
	releaseWebhook = store.NewScript[store.Done]("admin/webhook_release")

	errOutdated = errors.New("the lease or the webhook has changed")
)

// failure lasts from a failed attempt until every event that failed is taken.
type failure struct {
	Attempts int64  `json:"attempts"`
	Since    int64  `json:"since"`
	Cause    string `json:"cause"`
	Paused   bool   `json:"paused"`
}

// state is the part of lua/admin/lib/webhook.lua that a sender writes. Times are in ms on the store's clock.
type state struct {
	cursor, ahead string
	failure       failure
	retryAt       int64
}

// claim is the reply of lua/admin/webhook_claim.lua.
type claim struct {
	state
	exists, ours bool
	now          int64
	version      string
	// newest is the id of the log's last event, and lostTo that of the last which it has dropped.
	newest, lostTo string
	hook           api.Webhook
}

func (s *Sender) claim(ctx context.Context, fleet store.Fleet) (claim, error) {
	reply, err := claimWebhook.Run(ctx, s.store, fleet, store.Request{"sender": s.id, "length_ms": leaseLength.Milliseconds()})
	c := claim{exists: reply.Exists}
	if l := reply.Lease; l != nil {
		c.state = state{cursor: l.Cursor, ahead: l.Ahead, failure: l.Failure, retryAt: l.RetryAt}
		c.ours, c.now, c.version, c.newest, c.lostTo, c.hook = true, l.Now, l.Version, l.Newest, l.LostTo, api.Webhook{URL: l.URL, Secret: l.Secret}
	}
	return c, err
}

// renew renews the lease, and with it a delivery's time and what it knows of the log.
func (s *Sender) renew(ctx context.Context, fleet store.Fleet, d *delivery) error {
	c, err := s.claim(ctx, fleet)
	if err == nil && !d.renew(c) {
		return errOutdated
	}
	return err
}

// settle stores a delivery's state, if that has changed.
func (s *Sender) settle(ctx context.Context, fleet store.Fleet, d *delivery) error {
	next := d.state()
	if next == d.claim.state {
		return nil
	}
	// Also during a shutdown, or the next sender would repeat what was taken.
	reply, err := settleWebhook.Run(context.WithoutCancel(ctx), s.store, fleet, store.Request{
		"sender": s.id, "version": d.claim.version, "cursor": next.cursor, "ahead": next.ahead, "failure": next.failure, "retry_at": next.retryAt,
	})
	if err != nil {
		return err
	} else if reply.Outdated {
		return errOutdated
	}
	s.logChange(fleet, d.claim.failure, next.failure)
	d.claim.state = next
	return nil
}

func (s *Sender) release(fleet store.Fleet) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = releaseWebhook.Do(ctx, s.store, fleet, store.Request{"sender": s.id}) // the lease also ends by itself
}
