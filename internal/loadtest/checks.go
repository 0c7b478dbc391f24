package loadtest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
)

// The names of the checks.
const (
	checkPresent    = "rooms present as sent"
	checkFresh      = "no room wrongly stale"
	checkSeats      = "no seat sold twice"
	checkNotOffered = "silent rooms not offered"
	checkRemoved    = "silent rooms removed"
	checkBack       = "every server came back"
	checkHeld       = "a step held"
)

const (
	// mostReadBack and checkTime bound a check, whatever the number of rooms.
	mostReadBack = 2000
	checkTime    = 20 * time.Second
)

// faults counts what speaks against one check, and keeps the first.
type faults struct {
	mu    sync.Mutex
	count int
	first string
}

func (f *faults) add(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count++; f.count == 1 {
		f.first = fmt.Sprintf(format, args...)
	}
}

// check passes with a detail if there was no fault.
func (f *faults) check(name, passed string) result.Check {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch f.count {
	case 0:
		return result.Check{Name: name, Passed: true, Detail: passed}
	case 1:
		return result.Check{Name: name, Detail: f.first}
	}
	return result.Check{Name: name, Detail: fmt.Sprintf("%s (the first of %d findings)", f.first, f.count)}
}

type counts struct{ rooms, most atomic.Int64 }

// watchCounts looks at the fleets' counts from the first beat to the last, for at most a twentieth of the time.
func (r *run) watchCounts() {
	for pause := time.Duration(0); wait.For(r.sending, pause); {
		began := time.Now()
		_, _ = r.count(r.sending) // the last look, in readBack, must succeed
		pause = max(min(time.Second, r.Interval/2), 20*min(time.Since(began), time.Second/4))
	}
}

// count returns how many rooms usher has, and finds fault if some are missing or stale.
func (r *run) count(ctx context.Context) (int, error) {
	owed := r.owed.Load()
	fleets, err := r.env.admin.Fleets(ctx)
	if err != nil {
		return 0, err
	}
	all, silent := sum(fleets), r.silent.Load()
	r.counts.rooms.Store(int64(all.Rooms))
	raise(&r.counts.most, int64(min(all.Rooms-all.StaleRooms, r.Rooms)))
	if owed = min(owed, r.owed.Load()); int64(all.Rooms) < owed {
		r.missing.add("usher counted %d rooms when it had taken %d", all.Rooms, owed)
	}
	if int64(all.StaleRooms) > silent {
		r.stale.add("usher counted %d stale rooms when %d were silent", all.StaleRooms, silent)
	}
	return all.Rooms, nil
}

func raise(most *atomic.Int64, to int64) {
	for old := most.Load(); old < to && !most.CompareAndSwap(old, to); {
		old = most.Load()
	}
}

// readBack checks the count, an even sample of the rooms, and the events. It runs after the measured part, beside the load.
func (r *run) readBack(ctx context.Context, rooms int, compare func(ctx context.Context, room int) error, isSilent func(name string) bool) []result.Check {
	r.enter(Checking, rooms)
	var held int
	var err error
	// A match that is being replaced counts twice for a moment.
	replacing := r.Scenario == Churn || r.Scenario == Hosted
	fits := func() bool {
		held, err = r.count(ctx)
		return err == nil && (held <= rooms || replacing && held <= rooms+r.Connections*r.RoomsPerBeat)
	}
	if ctx.Err() == nil && !fits() && ctx.Err() == nil {
		if err != nil {
			r.missing.add("the rooms could not be counted: %v", err)
		} else {
			r.missing.add("usher holds %d rooms, and %d were sent", held, rooms)
		}
	}

	reading, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	sample := min(rooms, mostReadBack)
	var read atomic.Int64
	_ = each(reading, sample, func(i int) error { // it ends early only when time is up
		// The offset keeps the sample from taking the same place of every server.
		room := i*rooms/sample + i%max(1, rooms/sample)
		if err := compare(reading, room); err == nil {
			read.Add(1)
		} else if reading.Err() == nil {
			r.missing.add("%v", err)
		}
		return nil
	})
	if read.Load() == 0 && ctx.Err() == nil {
		r.missing.add("no room was read back")
	}
	present := fmt.Sprintf("all %d rooms were counted and read back", rooms)
	if int(read.Load()) < rooms {
		present = fmt.Sprintf("all %d rooms were counted, and a sample of %d was read back", rooms, read.Load())
	}

	fresh := "none in the counts during the run, nor in the events that usher keeps"
	if err := r.judgeEvents(ctx, isSilent); err != nil {
		fresh = fmt.Sprintf("none in the counts during the run; the events were read only in part: %v", err)
	}
	checks := []result.Check{r.missing.check(checkPresent, present), r.stale.check(checkFresh, fresh)}
	if ctx.Err() != nil {
		return failedOf(checks...)
	}
	return checks
}

// failedOf is for checks that were cut short: they can fail, but not pass.
func failedOf(checks ...result.Check) (failed []result.Check) {
	for _, check := range checks {
		if !check.Passed {
			failed = append(failed, check)
		}
	}
	return failed
}

// judgeEvents finds the rooms that were stale, or were lost, between two looks at the counts.
func (r *run) judgeEvents(ctx context.Context, isSilent func(name string) bool) error {
	const pageSize = 1000
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	return each(ctx, r.Fleets, func(fleet int) error {
		for {
			page, err := r.env.admin.EventPage(ctx, fleetName(fleet), r.events[fleet], pageSize)
			for _, event := range page.Events {
				switch r.events[fleet] = event.ID; {
				case isSilent(event.Room):
				case event.Type == api.EventRoomStale:
					r.stale.add("room %s went stale at %s", event.Room, event.At.Format(time.RFC3339))
				case event.Type == api.EventRoomRemoved && event.Reason != "ended" && event.Reason != "deleted":
					r.missing.add("room %s was removed as %s", event.Room, event.Reason)
				}
			}
			if err != nil || len(page.Events) < pageSize {
				return err
			}
		}
	})
}
