package metrics

import (
	"maps"
	"slices"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// Other is the label of what has none of its own. No fleet, region or route can have this name.
	Other = "(other)"
	// anyRegion is the label of requests that named no region, as in lua/hosting/lib/process_counts.lua.
	anyRegion = "(any)"

	mostFleets, mostRegions = 200, 50
	// mostFleetRegions bounds the pairs of a fleet and a region, each of which has several series.
	mostFleetRegions = 1000
)

// quota lets the first so many values have a label of their own.
type quota[V comparable] struct {
	most  int
	taken map[V]bool
}

func newQuota[V comparable](most int) quota[V] { return quota[V]{most, map[V]bool{}} }

func (q quota[V]) admits(value V) bool {
	if len(q.taken) < q.most {
		q.taken[value] = true
	}
	return q.taken[value]
}

// view puts a reading on a sheet.
type view struct {
	*sheet
	fleets       quota[store.Fleet]
	regions      quota[string]
	fleetRegions quota[[3]string]
}

// show puts what is within a reach on a sheet. The rest has no effect on it, not even under [Other].
func (r *reading) show(s *sheet, reach store.Reach) {
	if !r.up {
		s.add(storeUp, 0)
		return
	}
	s.add(storeUp, 1)
	if r.full {
		s.add(storeFull, 1)
	} else {
		s.add(storeFull, 0)
	}
	s.add(unreadFleets, 0)
	v := view{s, newQuota[store.Fleet](mostFleets), newQuota[string](mostRegions), newQuota[[3]string](mostFleetRegions)}
	// Machines go first, so that no deployment can take the label of a region that has some.
	for i := range r.machines {
		if m := &r.machines[i]; reach.Meets(store.Reach{Env: m.Env, Fleet: m.Fleet}) {
			v.showMachine(m)
		}
	}
	for _, fleet := range r.fleets {
		if !reach.Has(fleet.Fleet) {
			continue
		}
		label := fleet.Fleet
		if !v.fleets.admits(label) {
			label = store.Fleet{Env: Other, Name: Other}
		}
		if !fleet.read {
			s.add(unreadFleets, 1)
		} else if fleet.figures != nil {
			v.showFleet(label, fleet.figures)
		}
	}
	v.showWanted(r, reach)
}

func (v view) showMachine(m *api.Machine) {
	region, state, share := m.Region, "ready", 1.0
	if !v.regions.admits(region) {
		region = Other
	}
	if m.Heartbeat == api.HeartbeatStale {
		state, share = "stale", 0
	} else if m.Draining {
		state, share = "draining", 0
	}
	for _, each := range []string{"ready", "draining", "stale"} {
		v.add(machines, 0, region, each)
	}
	v.add(machines, 1, region, state)
	v.add(freePorts, share*m.Ports.Free, region)
	v.add(usedPorts, share*m.Ports.Used, region)
	v.add(freeCPU, share*m.CPU.Free, region)
	v.add(usedCPU, share*m.CPU.Used, region)
	v.add(freeMemory, share*m.MemoryMB.Free*(1<<20), region)
	v.add(usedMemory, share*m.MemoryMB.Used*(1<<20), region)
}

func (v view) showFleet(f store.Fleet, figures *fleetFigures) {
	v.add(roomCounts, figures.Rooms-figures.Stale, f.Env, f.Name, "fresh")
	v.add(roomCounts, figures.Stale, f.Env, f.Name, "stale")
	v.add(roomCounts, figures.Suspended, f.Env, f.Name, "suspended")
	v.add(players, figures.Players, f.Env, f.Name)
	v.add(heldSeats, figures.Held, f.Env, f.Name)
	v.raise(reaperLag, figures.ReaperLagMS/1000, f.Env, f.Name)
	if figures.WebhookLagMS != nil {
		v.raise(webhookLag, *figures.WebhookLagMS/1000, f.Env, f.Name)
	}
	if hosting := figures.Hosting; hosting != nil {
		v.add(processes, hosting.Processes, f.Env, f.Name)
		v.showRegions(f, hosting.MissingWarm, hosting.Mishaps)
		v.showStarts(f, hosting.Starts)
	}
}

// showRegions goes through a fleet's regions by name, so that every front end admits the same.
func (v view) showRegions(f store.Fleet, warm map[string]float64, counts map[string]map[string]float64) {
	regions := slices.Concat([]string{anyRegion, Other}, slices.Collect(maps.Keys(warm)), slices.Collect(maps.Keys(counts)))
	slices.Sort(regions)
	for _, region := range slices.Compact(regions) {
		label := region
		if region != anyRegion && region != Other && (!v.regions.admits(region) || !v.fleetRegions.admits([3]string{f.Env, f.Name, region})) {
			label = Other
		}
		if missing, wanted := warm[region]; wanted {
			v.add(missingWarm, missing, f.Env, f.Name, label)
		}
		v.add(noCapacity, counts[region]["no_capacity"], f.Env, f.Name, label)
		for _, reason := range []string{"crashed", "hung", "lost", "save_failed", "start_failed", "start_timeout"} {
			// Every process has a region, so most fleets need no series for the two that are none.
			if count := counts[region][reason]; count > 0 || label != anyRegion && label != Other {
				v.add(crashes, count, f.Env, f.Name, label, reason)
			}
		}
	}
}

func (v view) showStarts(f store.Fleet, starts startTimes) {
	h := v.histogram(processStarts, f.Env, f.Name)
	h.count, h.sum = h.count+starts.Count, h.sum+float64(starts.MS)/1000
	for _, bound := range starts.Within {
		h.within[float64(bound.MS)/1000] += bound.Count
	}
}
