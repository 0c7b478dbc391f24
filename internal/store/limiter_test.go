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

// stuckCalls are calls that keep their turns until the test lets them end.
type stuckCalls struct {
	limiter
	running atomic.Int64
	end     chan struct{}
}

func (c *stuckCalls) add(stranger bool, script, fleet string, count int) {
	for range count {
		go func() {
			if end, err := c.take(context.Background(), script, Fleet{"dev", fleet}, stranger); err == nil {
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
	inLines := 0
	c.mu.Lock()
	for _, l := range c.lines {
		inLines += l.calls - len(l.taken)
	}
	c.mu.Unlock()
	if got, want := fmt.Sprint(c.running.Load(), inLines, c.refused.Load()), fmt.Sprint(running, waiting, refused); got != want {
		t.Errorf("ran, waiting and refused are %s, want %s", got, want)
	}
}

func withStuckCalls(t *testing.T, test func(*testing.T, *stuckCalls)) {
	synctest.Test(t, func(t *testing.T) {
		c := &stuckCalls{end: make(chan struct{})}
		test(t, c)
		close(c.end)
		if synctest.Wait(); len(c.lines) != 0 {
			t.Errorf("%d lines are left", len(c.lines))
		}
	})
}

func TestFloodLeavesTurnsToOtherScriptsAndFleets(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		const read, other = "read", "other"
		c.add(false, read, "flooded", 100)
		c.expect(t, turnsOfScript, 100-turnsOfScript, 0)
		c.add(false, other, "flooded", 100)
		c.expect(t, turnsOfFleet, 200-turnsOfFleet, 0)
		c.add(false, read, "calm", 1)
		c.expect(t, turnsOfFleet+1, 200-turnsOfFleet, 0)
	})
}

func TestLineIsBoundedInLengthAndTime(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		c.add(false, "read", "a", turnsOfScript+mostInLine+1)
		c.expect(t, turnsOfScript, mostInLine, 1)
		time.Sleep(longestInLine)
		c.expect(t, turnsOfScript, 0, mostInLine+1)
	})
}

func TestStrangersShareTurnsWhicheverFleetsTheyName(t *testing.T) {
	withStuckCalls(t, func(t *testing.T, c *stuckCalls) {
		const read = "read"
		for i := range 100 {
			c.add(true, read, fmt.Sprint(i), 1)
		}
		c.add(false, read, "0", 1)
		c.expect(t, turnsOfScript+1, 100-turnsOfScript, 0)
	})
}

func TestRunWaitsForATurnUnlessItIsBatched(t *testing.T) {
	t.Parallel()
	s, err := Open(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for range turnsOfScript {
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
