package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// stuckCalls are calls that keep their slots until the test lets them end.
type stuckCalls struct {
	callLimiter
	running, waiting atomic.Int64
	end              chan struct{}
}

func (c *stuckCalls) add(stranger bool, script, fleet string, count int) {
	for range count {
		go func() {
			c.waiting.Add(1)
			end, err := c.take(context.Background(), script, Fleet{"dev", fleet}, stranger)
			if c.waiting.Add(-1); err == nil {
				c.running.Add(1)
				<-c.end
				end()
			}
		}()
	}
	synctest.Wait()
}

func (c *stuckCalls) expect(t *testing.T, running, waiting, refused int) {
	t.Helper()
	synctest.Wait()
	if got, want := fmt.Sprint(c.running.Load(), c.waiting.Load(), c.refused.Load()), fmt.Sprint(running, waiting, refused); got != want {
		t.Errorf("ran, waiting and refused are %s, want %s", got, want)
	}
}

func withStuckCalls(t *testing.T, test func(*testing.T, *stuckCalls)) {
	synctest.Test(t, func(t *testing.T) {
		c := &stuckCalls{end: make(chan struct{})}
		test(t, c)
		close(c.end)
		if synctest.Wait(); c.queues.Len() != 0 {
			t.Errorf("%d queues are left", c.queues.Len())
		}
	})
}

func TestFloodLeavesRoomToOtherScriptsAndFleets(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		const read, other = "read", "other"
		c.add(false, read, "flooded", 100)
		c.expect(t, callsOfScript, 100-callsOfScript, 0)
		c.add(false, other, "flooded", 100)
		c.expect(t, callsOfFleet, 200-callsOfFleet, 0)
		c.add(false, read, "calm", 1)
		c.expect(t, callsOfFleet+1, 200-callsOfFleet, 0)
	})
}

func TestTenFloodedFleetsLeaveConnectionsToAnother(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		for i := range 10 {
			c.add(false, "read", fmt.Sprint(i), 50)
			c.add(false, "other", fmt.Sprint(i), 50)
		}
		flood := c.running.Load()
		if c.add(false, "read", "calm", 1); flood > poolSize*2/3 || c.running.Load() != flood+1 {
			t.Errorf("the floods have %d of %d connections, and %d calls run", flood, poolSize, c.running.Load())
		}
	})
}

func TestQueueIsBoundedInLengthAndTime(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		c.add(false, "read", "a", callsOfScript+mostWaiting+1)
		c.expect(t, callsOfScript, mostWaiting, 1)
		time.Sleep(longestWait)
		c.expect(t, callsOfScript, 0, mostWaiting+1)
	})
}

func TestStrangersShareOneLimitWhicheverFleetsTheyName(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		const read = "read"
		for i := range 100 {
			c.add(true, read, fmt.Sprint(i), 1)
		}
		c.add(false, read, "0", 1)
		c.expect(t, callsOfScript+1, 100-callsOfScript, 0)
	})
}

func TestRunIsLimitedUnlessItIsBatched(t *testing.T) {
	t.Parallel()
	s, err := Open(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for range callsOfScript {
		if _, err := s.limiter.take(t.Context(), readDirectory.list.name, Fleet{}, false); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.Fleets(t.Context(), ""); !errors.Is(err, api.ErrUnavailable) || s.CallsRefused() != 1 {
		t.Fatalf("got %v, with %d refused", err, s.CallsRefused())
	}
	if _, err := NewListScript("admin/read_directory", Batched).Run(t.Context(), s, Global, `{"env":"","cursor":"","size":1}`); err != nil {
		t.Fatal(err)
	}
}

func TestWaitAndCallTogetherEndWithinTheFiveSecondsOfARequest(t *testing.T) {
	if longest := max(longestWait, longestQueued) + callTimeout; longest > 5*time.Second {
		t.Errorf("a request can take %v", longest)
	}
}
