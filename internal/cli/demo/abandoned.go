package demo

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// untilAbandoned also ends when the terminal closes, and when the `go run` that started
// the demo is ended, since that passes no signal on.
func untilAbandoned(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	hangups := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(hangups, syscall.SIGHUP)
	}
	var looks <-chan time.Time
	parent := os.Getppid()
	underGo := isGoTool(parent)
	if underGo {
		looks = time.Tick(250 * time.Millisecond)
	}
	go func() {
		defer cancel()
		for !underGo || os.Getppid() == parent {
			select {
			case <-ctx.Done():
				return
			case <-hangups:
				return
			case <-looks:
			}
		}
	}()
	return ctx, cancel
}
