// Package wait has the pause that a loop makes between its passes.
package wait

import (
	"context"
	"time"
)

// For waits for a time, and reports whether ctx still lasts.
func For(ctx context.Context, d time.Duration) bool { return ForOr(ctx, d, nil) }

// ForOr is [For], which a wake also ends.
func ForOr(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
