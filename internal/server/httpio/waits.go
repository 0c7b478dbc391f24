package httpio

import (
	"context"

	"github.com/usher-rooms/usher/internal/support/connlimit"
	"github.com/usher-rooms/usher/registry/api"
)

// ErrNoWait answers a request that found nothing yet, and got no place to wait.
var ErrNoWait = api.ErrUnavailable.Errorf("too many requests wait on this front end; try again shortly")

// Waits bounds the requests that are held until something happens.
type Waits struct{ shares *connlimit.Shares[string] }

// NewWaits returns so many places, of which one group can take half.
func NewWaits(most int) *Waits { return &Waits{connlimit.NewShares[string](most)} }

// Enter takes a place for one of a group, until leave is called. It returns the context to wait
// with, which is over already if there was no place.
func (w *Waits) Enter(ctx context.Context, group string) (patience context.Context, leave func(), admitted bool) {
	if w.shares.Take(group, 1) {
		return ctx, func() { w.shares.Return(group, 1) }, true
	}
	patience, leave = context.WithCancel(ctx)
	leave()
	return patience, leave, false
}

// Count returns how many wait.
func (w *Waits) Count() int { return w.shares.Used() }
