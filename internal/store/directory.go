package store

import (
	"context"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

var (
	listFleet     = NewScript[Done]("admin/list_fleet", Durable)
	unlistFleet   = NewScript[Done]("admin/unlist_fleet", Durable)
	readDirectory = NewScript[struct {
		Page
		Fleets []string
	}]("admin/read_directory")
)

// relistEvery is how long a fleet in use can be missing from the directory,
// which lies in another hash slot and so cannot change together with it.
const relistEvery = 10 * time.Second

// relistWait is the longest that a beat waits for its fleet to be listed again.
const relistWait = 500 * time.Millisecond

// listings remembers which fleets were listed, or seen in the directory, lately.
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

// replace starts a period with all the fleets that the directory has.
func (l *listings) replace(fleets []Fleet) {
	listed := make(map[Fleet]bool, len(fleets))
	for _, fleet := range fleets {
		listed[fleet] = true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.since, l.fleets = time.Now(), listed
}

func (s *Store) list(ctx context.Context, fleet Fleet) error {
	s.listings.add(fleet)
	return listFleet.Do(ctx, s, Global, Request{"env": fleet.Env, "fleet": fleet.Name, "most_envs": limits.Envs, "most_fleets": limits.Fleets})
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

// Unlist takes a fleet that no longer exists out of the directory. If the caller has deleted it, the audit log says so.
func (s *Store) Unlist(ctx context.Context, fleet Fleet, deleted bool) error {
	return unlistFleet.Do(ctx, s, Global, Request{"env": fleet.Env, "fleet": fleet.Name, "deleted": deleted})
}

// Fleets returns the listed fleets of an environment, or of all when env is "".
func (s *Store) Fleets(ctx context.Context, env string) (fleets []Fleet, err error) {
	for page, err := range Pages(ctx, readDirectory, s, Global, Request{"env": env, "size": 2000}) {
		if err != nil {
			return nil, err
		}
		for _, name := range page.Fleets {
			fleets = append(fleets, ParseFleet(name))
		}
	}
	if env == "" {
		s.listings.replace(fleets)
	}
	return fleets, nil
}
