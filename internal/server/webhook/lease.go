package webhook

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// leaseLength outlasts pollEvery and a call to Redis that fails, so a sender
// that is cut off has given up its requests before another may begin.
const leaseLength = 5 * time.Second

var (
	claimScript   = store.NewScript("admin/webhook_claim")
	settleScript  = store.NewScript("admin/webhook_settle")
	releaseScript = store.NewScript("admin/webhook_release")

	errOutdated = errors.New("the lease or the webhook has changed")
)

// failure lasts from a failed attempt until every event that failed is taken.
type failure struct {
	attempts int64
	since    int64
	cause    string
	paused   bool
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
	// trimming is set while the log is longer than it need be, and further claims will shorten it.
	trimming bool
	now      int64
	version  string
	// newest is the id of the log's last event, and lostTo that of the last which it has dropped.
	newest, lostTo string
	hook           api.Webhook
}

func (s *Sender) claim(ctx context.Context, fleet store.Fleet) (claim, error) {
	reply, err := s.store.Run(ctx, claimScript, fleet, s.id, leaseLength.Milliseconds())
	if err != nil {
		return claim{}, err
	}
	fields := reply.List(2).Pairs()
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(fields[name], 10, 64)
		return n
	}
	return claim{
		state: state{
			cursor: fields["cursor"], ahead: fields["ahead"], retryAt: number("retry_at"),
			failure: failure{attempts: number("attempts"), since: number("first_failed_at"), cause: fields["error"]},
		},
		exists: reply.String(0) != "none", ours: reply.String(0) == "yours", trimming: reply.Int(1) == 1,
		now: number("now"), version: fields["version"], newest: fields["newest"], lostTo: fields["lost_to"],
		hook: api.Webhook{URL: fields["url"], Secret: fields["secret"]},
	}, nil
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
	args := []any{s.id, d.claim.version, next.cursor, next.ahead}
	if f := next.failure; f.attempts > 0 {
		paused := ""
		if f.paused {
			paused = "1"
		}
		args = append(args, f.attempts, f.since, next.retryAt, f.cause, paused)
	}
	// Also during a shutdown, or the next sender would repeat what was taken.
	reply, err := s.store.Run(context.WithoutCancel(ctx), settleScript, fleet, args...)
	if err != nil {
		return err
	} else if reply.String(0) != "ok" {
		return errOutdated
	}
	s.logChange(fleet, d.claim.failure, next.failure)
	d.claim.state = next
	return nil
}

func (s *Sender) release(fleet store.Fleet) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = s.store.Run(ctx, releaseScript, fleet, s.id) // the lease also ends by itself
}
