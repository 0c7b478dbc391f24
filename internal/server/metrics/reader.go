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

var readScript = store.NewScript("admin/read_metrics")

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
	// reply is that of lua/admin/read_metrics.lua. It is nil if the fleet is unread, or does not exist.
	reply store.Reply
	read  bool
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
				reply, err := r.store.Do(ctx, readScript, fleet)
				fleets[i].reply, fleets[i].read = reply, err == nil || errors.Is(err, api.ErrNotFound)
				return nil
			})
		}
	}
	_ = group.Wait() // one node of a Cluster that is away must not hide the fleets of the others
	return &reading{up: true, full: r.store.Full(), machines: machines, fleets: fleets}
}
