package webhook

import (
	"context"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wait"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// leaseLength outlasts renewEvery and a call to Redis that fails, so a sender
	// that is cut off has given up its request before another may begin.
	leaseLength = 5 * time.Second
	renewEvery  = time.Second
)

var (
	claimScript   = store.NewScript("webhook_claim")
	settleScript  = store.NewScript("webhook_settle")
	releaseScript = store.NewScript("webhook_release")
)

// claim is the reply of lua/webhook_claim.lua.
type claim struct {
	exists, ours bool
	// dueIn is negative when no event waits.
	dueIn           time.Duration
	version, cursor string
	attempts        int
	hook            api.Webhook
}

func (s *Sender) claim(ctx context.Context, fleet store.Fleet) (claim, error) {
	reply, err := s.store.Run(ctx, claimScript, fleet, s.id, leaseLength.Milliseconds())
	if err != nil {
		return claim{}, err
	}
	return claim{
		exists: reply.String(0) != "none", ours: reply.String(0) == "yours",
		dueIn:   time.Duration(reply.Int(1)) * time.Millisecond,
		version: reply.String(2), cursor: reply.String(3), attempts: int(reply.Int(4)),
		hook: api.Webhook{URL: reply.String(5), Secret: reply.String(6)},
	}, nil
}

// keep renews the lease. It returns when ctx ends, or the claim may no longer hold.
func (s *Sender) keep(ctx context.Context, fleet store.Fleet, version string) {
	for wait.For(ctx, renewEvery) {
		if renewed, err := s.claim(ctx, fleet); err != nil || !renewed.ours || renewed.version != version {
			return
		}
	}
}

// settle records an attempt, and reports whether the claim still holds.
func (s *Sender) settle(ctx context.Context, fleet store.Fleet, c claim, event string, failure error) (bool, error) {
	args := []any{s.id, c.version, c.cursor, event}
	if failure != nil {
		args = append(args, c.attempts+1, backoff(c.attempts+1).Milliseconds(), failure.Error())
	}
	// Also during a shutdown, or the next sender would repeat the event.
	reply, err := s.store.Run(context.WithoutCancel(ctx), settleScript, fleet, args...)
	return reply.String(0) == "ok", err
}

func (s *Sender) release(fleet store.Fleet) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = s.store.Run(ctx, releaseScript, fleet, s.id) // the lease also ends by itself
}
