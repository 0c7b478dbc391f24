package metrics

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// readTimeout leaves a scrape well within the 10 s that Prometheus allows by default.
	readTimeout    = 4 * time.Second
	mostFleetsRead = 2000
	fleetsAtOnce   = 4
	// A reading serves for ten times as long as it took, within these limits.
	shortestKept, longestKept = time.Second, 15 * time.Second
)

// fleetFigures is the reply of lua/admin/read_metrics.lua.
type fleetFigures struct {
	Rooms, Stale, Suspended, Players, Held, ReaperLagMS float64
	WebhookLagMS                                        *float64
	Hosting                                             *hostingFigures
}

type hostingFigures struct {
	Processes   float64
	MissingWarm map[string]float64
	// UnplacedWarm has the regions in which a warm process has found no machine.
	UnplacedWarm map[string]float64
	// Mishaps has counts by region and kind.
	Mishaps map[string]map[string]float64
	Starts  startTimes
}

// startTimes has the number of starts with their time in all, and how many were within each bound.
type startTimes struct {
	Count, MS uint64
	Within    []struct{ MS, Count uint64 }
}

var readMetrics = store.NewScript[fleetFigures]("admin/read_metrics")

// reader shares one recent reading of the store between all scrapes.
type reader struct {
	store *store.Store
	pool  *pool.Pool

	mu    sync.Mutex
	last  *reading
	until time.Time
}

// reading is the store at one time. It is empty unless up is set.
type reading struct {
	up, full bool
	machines []api.Machine
	// fleets is in order of name, so that all front ends give a label to the same ones.
	fleets []fleetReading
}

type fleetReading struct {
	store.Fleet
	// figures is nil if the fleet is unread, or does not exist.
	figures *fleetFigures
	read    bool
}

func (r *reader) recent() *reading {
	r.mu.Lock()
	defer r.mu.Unlock()
	if began := time.Now(); began.After(r.until) {
		r.last = r.read()
		kept := shortestKept
		if r.last.up {
			kept = min(max(kept, 10*time.Since(began)), longestKept)
		}
		r.until = time.Now().Add(kept)
	}
	return r.last
}

// read does without the causes of failures, which the store logs.
func (r *reader) read() *reading {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	listed, err := r.store.Fleets(ctx, "")
	if err != nil {
		return &reading{}
	}
	machines, err := r.pool.Machines(ctx, store.Reach{})
	if err != nil {
		return &reading{}
	}
	fleets := make([]fleetReading, len(listed))
	var group errgroup.Group
	group.SetLimit(fleetsAtOnce)
	for i, fleet := range listed {
		if fleets[i].Fleet = fleet; i < mostFleetsRead && ctx.Err() == nil {
			group.Go(func() error {
				figures, err := readMetrics.Run(ctx, r.store, fleet, nil)
				if fleets[i].read = err == nil || errors.Is(err, api.ErrNotFound); err == nil {
					fleets[i].figures = &figures
				}
				return nil
			})
		}
	}
	_ = group.Wait() // one node of a Cluster that is away must not hide the fleets of the others
	return &reading{up: true, full: r.store.Full(), machines: machines, fleets: fleets}
}
