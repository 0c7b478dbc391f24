package client

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"time"
)

const (
	maxAttempts  = 4
	firstBackoff = 200 * time.Millisecond
	// maxWait bounds a backoff. A call that is asked to wait longer gives up.
	maxWait = 10 * time.Second
)

// policy says when a request that failed for a while may be sent again.
type policy int

const (
	// ifUntouched suits a request that could do harm the second time.
	ifUntouched policy = iota
	never
	always
	// keyed is always, made safe by an Idempotency-Key.
	keyed
)

func (p policy) allows(f *failure) bool {
	return f.transient() && p != never && (p != ifUntouched || f.untouched)
}

func (c *Client) repeat(ctx context.Context, p policy, attempt func() *failure) error {
	for failures := 1; ; failures++ {
		f := attempt()
		if f == nil {
			return nil
		}
		if !p.allows(f) || failures == maxAttempts || f.retryAfter > maxWait {
			return f.err
		}
		if err := c.wait(ctx, backoff(failures, f)); err != nil {
			return caused{f.err, err}
		}
	}
}

// backoff doubles with each failure. Its jitter spreads out clients that failed together.
func backoff(failures int, f *failure) time.Duration {
	most := min(firstBackoff<<min(failures-1, 16), maxWait)
	return max(most/2, f.retryAfter) + mathrand.N(most/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

type idempotencyKeyName struct{}

// WithIdempotencyKey makes a call that creates or redeems, such as [Client.Reserve],
// send this key in place of a random one, so that the caller can repeat a call
// that was [api.ErrUnavailable]. Use the context for that one request only.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKeyName{}, key)
}

func idempotencyKey(ctx context.Context) string {
	if key, _ := ctx.Value(idempotencyKeyName{}).(string); key != "" {
		return key
	}
	return rand.Text()
}
