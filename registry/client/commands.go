package client

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// Commands returns those of an instance's rooms that have one newer than the cursor after. It waits up to wait, and at
// most a minute, for one. It is not retried.
func (c *Client) Commands(ctx context.Context, fleet, instance, after string, wait time.Duration) (list api.CommandList, err error) {
	if f := c.await(ctx, c.fleetPath(fleet, "instances", instance, "commands"), query{"after": after}, wait, &list); f != nil {
		return api.CommandList{}, f.err
	}
	return list, nil
}

// FollowCommands yields an instance's commands as they come, until ctx ends. It outlasts every failure in silence,
// since the replies to beats carry the same commands.
func (c *Client) FollowCommands(ctx context.Context, fleet, instance string) iter.Seq[[]api.Command] {
	// hold is below the time for which proxies let a request be idle.
	const hold, shortestPause, longestPause = 25 * time.Second, time.Second, 30 * time.Second
	return func(yield func([]api.Command) bool) {
		for cursor, pause := "", shortestPause; ctx.Err() == nil; {
			asked := time.Now()
			list, err := c.Commands(ctx, fleet, instance, cursor, hold)
			switch {
			case err != nil:
				_ = c.wait(ctx, pause/2+rand.N(pause)) // the loop asks ctx
				pause = min(2*pause, longestPause)
				continue
			case len(list.Commands) == 0:
				// A front end that is stopping answers at once.
				_ = c.wait(ctx, shortestPause-time.Since(asked))
			case !yield(list.Commands):
				return
			}
			cursor, pause = list.Cursor, shortestPause
		}
	}
}
