package store

import (
	"context"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

var (
	listFleet     = NewDurableScript("admin/list_fleet")
	unlistFleet   = NewDurableScript("admin/unlist_fleet")
	readDirectory = NewScript("admin/read_directory")
)

// relistEvery is how long a fleet in use can be missing from the directory,
// which lies in another hash slot and so cannot change together with it.
const relistEvery = 10 * time.Second

// relistWait is the longest that a beat waits for its fleet to be listed again.
const relistWait = 500 * time.Millisecond

// listings remembers which fleets were listed lately.
type listings struct {
	mu     sync.Mutex
	since  time.Time
	fleets map[Fleet]bool
}

// add reports whether the fleet is new to this period.
func (l *listings) add(fleet Fleet) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > relistEvery {
		l.since, l.fleets = time.Now(), map[Fleet]bool{}
	}
	known := l.fleets[fleet]
	l.fleets[fleet] = true
	return !known
}

func (s *Store) list(ctx context.Context, fleet Fleet) error {
	s.listings.add(fleet)
	_, err := s.DoGlobal(ctx, listFleet, fleet.Env, fleet.Name, limits.Envs, limits.Fleets)
	return err
}

// Relist lists a fleet that is known to exist, unless that was done lately.
func (s *Store) Relist(ctx context.Context, fleet Fleet) {
	if !s.listings.add(fleet) {
		return
	}
	if s.embedded != nil {
		_ = s.list(ctx, fleet) // the next period tries again
		return
	}
	// The directory may be on a master that is down, or wait for a replica, while the fleet's is well.
	listed := make(chan struct{})
	go func() {
		defer close(listed)
		_ = s.list(context.WithoutCancel(ctx), fleet) // the next period tries again
	}()
	select {
	case <-listed:
	case <-time.After(relistWait):
	}
}

// Unlist takes a fleet that no longer exists out of the directory. With an
// actor, it records the deletion in the audit log.
func (s *Store) Unlist(ctx context.Context, fleet Fleet, actor string) error {
	_, err := s.DoGlobal(ctx, unlistFleet, fleet.Env, fleet.Name, actor)
	return err
}

// Fleets returns the listed fleets of an environment, or of all when env is "".
func (s *Store) Fleets(ctx context.Context, env string) ([]Fleet, error) {
	const pageSize = 2000
	var fleets []Fleet
	for after := ""; ; after = fleets[len(fleets)-1].String() {
		page, err := s.DoGlobal(ctx, readDirectory, env, after, pageSize)
		if err != nil {
			return nil, err
		}
		for i := range page {
			fleets = append(fleets, ParseFleet(page.String(i)))
		}
		if len(page) < pageSize {
			return fleets, nil
		}
	}
}
