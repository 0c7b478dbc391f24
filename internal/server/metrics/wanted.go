package metrics

import (
	"math"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// fullAt is the share of a region's machines that may be granted before it wants another.
const fullAt = 0.75

// demand is what one region's plain machines have and lack.
type demand struct {
	// load is in whole machines.
	load        float64
	ready, busy int
	// hasCluster says that what its machines cannot take goes to a cluster, which grows by itself.
	lacksWarm, hasCluster bool
}

func (d demand) wanted() float64 {
	wanted := max(math.Ceil(d.load/fullAt), float64(d.busy), 1)
	// Only a new machine helps a process that fits into none of those that are in use.
	if d.lacksWarm && d.busy == d.ready && !d.hasCluster {
		wanted = max(wanted, float64(d.ready+1))
	}
	return wanted
}

func (d *demand) add(m *api.Machine) {
	share := func(u api.Usage) float64 { return u.Used / max(u.Used+u.Free, 1e-9) }
	switch {
	case m.Heartbeat == api.HeartbeatStale:
	case m.Runtime == api.RuntimeKubernetes:
		d.hasCluster = true
	default:
		// The matches of a machine that drains will be played again elsewhere.
		if d.load += max(share(m.CPU), share(m.MemoryMB), share(m.Ports)); !m.Draining {
			d.ready, d.busy = d.ready+1, d.busy+min(m.Processes, 1)
		}
	}
}

func (v view) showWanted(r *reading, reach store.Reach) {
	regions := map[string]*demand{}
	of := func(region string) *demand {
		if regions[region] == nil {
			regions[region] = new(demand)
		}
		return regions[region]
	}
	for i := range r.machines {
		if m := &r.machines[i]; reach.Meets(store.Reach{Env: m.Env, Fleet: m.Fleet}) {
			of(m.Region).add(m)
		}
	}
	for _, fleet := range r.fleets {
		if fleet.figures != nil && fleet.figures.Hosting != nil && reach.Has(fleet.Fleet) {
			for region := range fleet.figures.Hosting.UnplacedWarm {
				of(region).lacksWarm = true
			}
		}
	}
	for region, d := range regions {
		if v.regions.admits(region) && (d.ready > 0 || !d.hasCluster) {
			v.add(wantedMachines, d.wanted(), region)
		}
	}
}
