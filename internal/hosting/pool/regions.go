package pool

import (
	"context"
	"sync"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// Anyone may ask for the regions, so a front end reads them at most this often.
const regionsKeptFor = 500 * time.Millisecond

type regionCache struct {
	mu      sync.Mutex
	read    time.Time
	regions []api.Region
	err     error
}

// Regions returns an echo for each region that has one on a machine which is not silent, by name.
func (p *Pool) Regions(ctx context.Context) ([]api.Region, error) {
	c := &p.regions
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= regionsKeptFor {
		machines, err := p.all(ctx)
		c.regions, c.err, c.read = regionsOf(machines), err, time.Now()
	}
	return c.regions, c.err
}

// regionsOf takes machines in order of region. One that is drained may go soon, so it is the last choice.
func regionsOf(machines []machine) []api.Region {
	regions, lastIsDrained := []api.Region{}, false
	for _, m := range machines {
		if m.silent || m.PingPort == 0 {
			continue
		}
		if last := len(regions) - 1; last >= 0 && regions[last].Name == m.Region {
			if !lastIsDrained {
				continue
			}
			regions = regions[:last]
		}
		regions, lastIsDrained = append(regions, api.Region{Name: m.Region, Host: m.Host, Port: m.PingPort, URL: m.PingURL}), m.Drained
	}
	return regions
}
