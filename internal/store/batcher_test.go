package store

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// gated is a batcher whose calls wait for the test to give them their result.
type gated struct {
	*Batcher[int]
	calls   chan []int
	results chan error
	done    chan error
}

func newGated(callWeight, waitWeight int) *gated {
	g := &gated{calls: make(chan []int, 10), results: make(chan error), done: make(chan error, 10)}
	g.Batcher = NewBatcher(new(Store), BatchLimits{CallWeight: callWeight, WaitWeight: waitWeight}, func(_ context.Context, _ Fleet, jobs []int) error {
		g.calls <- slices.Clone(jobs)
		return <-g.results
	})
	return g
}

func (g *gated) add(fleet string, jobs ...int) {
	for _, job := range jobs {
		go func() { g.done <- g.Do(context.Background(), Fleet{"dev", fleet}, job, 1) }()
		synctest.Wait()
	}
}

func (g *gated) expect(t *testing.T, want ...int) {
	t.Helper()
	if got := <-g.calls; !slices.Equal(got, want) {
		t.Fatalf("the call has %v, want %v", got, want)
	}
}

func TestJobsBatchOnlyWhileACallIsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(10, 10)
		g.add("a", 1, 2, 3)
		g.expect(t, 1)
		if len(g.done) > 0 {
			t.Fatal("a job was answered before its call was")
		}
		g.results <- nil
		g.expect(t, 2, 3)
		g.results <- nil
		if synctest.Wait(); len(g.done) != 3 || len(g.queues) != 0 {
			t.Fatalf("%d jobs are done, and %d queues left", len(g.done), len(g.queues))
		}
	})
}

func TestFullQueueRefusesOnlyItsOwnFleet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(10, 2)
		g.add("a", 1, 2, 3, 4)
		if err := <-g.done; !errors.Is(err, api.ErrUnavailable) {
			t.Fatalf("got %v", err)
		}
		g.add("b", 5)
		g.expect(t, 1)
		g.expect(t, 5)
		close(g.results)
		g.expect(t, 2, 3)
	})
}

func TestOutageAnswersThoseWhoWaitToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(10, 10)
		g.add("a", 1, 2, 3)
		g.results <- api.ErrUnavailable.Errorf("away")
		for range 3 {
			if err := <-g.done; !errors.Is(err, api.ErrUnavailable) {
				t.Fatalf("got %v", err)
			}
		}
	})
}

func TestJobThatWaitedTooLongIsRefusedAndNeverSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(1, 10)
		g.add("a", 0, 1, 2, 3, 4, 5)
		g.expect(t, 0)
		g.expect(t, 1)
		g.expect(t, 2)
		g.results <- nil
		g.expect(t, 3)
		time.Sleep(longestQueued + time.Millisecond)
		g.add("a", 6)
		close(g.results)
		g.expect(t, 6)
		refused := 0
		for range 7 {
			if errors.Is(<-g.done, api.ErrUnavailable) {
				refused++
			}
		}
		if got, want := g.Stats(), (BatcherStats{Calls: 5, Jobs: 5, Weight: 5, Refused: 2}); refused != 2 || got != want {
			t.Fatalf("%d were refused, with %+v", refused, got)
		}
	})
}

func TestJobWhoseCallerLeftIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(10, 10)
		g.add("a", 1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := g.Do(ctx, Fleet{"dev", "a"}, 2, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		g.add("a", 3)
		close(g.results)
		g.expect(t, 1)
		g.expect(t, 3)
	})
}

func TestBusyLanePausesUntilAsManyJobsWaitAsWereAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(100, 100)
		g.Pace = time.Second
		g.add("a", 1, 2, 3)
		g.expect(t, 1)
		g.results <- nil
		if synctest.Wait(); len(g.calls) > 0 {
			t.Fatal("the next call did not wait for the caller who was answered")
		}
		began := time.Now()
		g.add("a", 4)
		g.expect(t, 2, 3, 4)
		g.results <- nil
		synctest.Wait()
		g.add("a", 5)
		g.expect(t, 5)
		g.results <- nil
		synctest.Wait()
		g.add("a", 6)
		g.expect(t, 6)
		if paused := time.Since(began); paused != g.Pace {
			t.Fatalf("paused for %v, though only job 5 had to wait", paused)
		}
		close(g.results)
	})
}

func TestFleetsOfOneLaneShareARoundTripAndTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGated(100, 100)
		g.laneOf = func(Fleet) string { return "master" }
		g.send = func(calls []*call[int], finish func(*call[int], error)) {
			var jobs []int
			for _, c := range calls {
				jobs = append(jobs, c.jobs...)
			}
			g.calls <- jobs
			err := <-g.results
			for _, c := range calls {
				finish(c, err)
			}
		}
		g.add("a", 1, 2)
		g.add("b", 3, 4)
		g.add("c", 5)
		g.expect(t, 1)
		close(g.results)
		g.expect(t, 3, 4, 5, 2)
		if synctest.Wait(); len(g.queues)+len(g.lanes) > 0 {
			t.Fatalf("%d queues and %d lanes are left", len(g.queues), len(g.lanes))
		}
	})
}
