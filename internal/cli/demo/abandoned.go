package demo

import (
	"context"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// untilOrphaned also ends when the `go run` that started the demo is ended, since that passes no signal on.
func untilOrphaned(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if parent := os.Getppid(); isGoTool(parent) {
		go func() {
			for wait.For(ctx, 250*time.Millisecond) {
				if os.Getppid() != parent {
					cancel()
				}
			}
		}()
	}
	return ctx, cancel
}
