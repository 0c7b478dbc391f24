package metrics

import (
	"maps"
	"slices"
	"strconv"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// Other is the label of what has none of its own. No fleet, region or route can have this name.
	Other = "(other)"
	// anyRegion is the label of requests that named no region, as in lua/hosting/lib/tally.lua.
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
		} else if fleet.reply != nil {
			v.showFleet(label, fleet.reply)
		}
	}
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

func (v view) showFleet(f store.Fleet, reply store.Reply) {
	figures := reply.List(0).Pairs()
	number := func(name string) float64 {
		n, _ := strconv.ParseFloat(figures[name], 64) // the script wrote it
		return n
	}
	v.add(roomCounts, number("rooms")-number("stale"), f.Env, f.Name, "fresh")
	v.add(roomCounts, number("stale"), f.Env, f.Name, "stale")
	v.add(roomCounts, number("suspended"), f.Env, f.Name, "suspended")
	v.add(players, number("players"), f.Env, f.Name)
	v.add(heldSeats, number("held"), f.Env, f.Name)
	v.raise(reaperLag, number("reaper_lag_ms")/1000, f.Env, f.Name)
	if figures["webhook_lag_ms"] != "" {
		v.raise(webhookLag, number("webhook_lag_ms")/1000, f.Env, f.Name)
	}
	if hosts := len(reply) > 1; hosts {
		v.add(processes, number("processes"), f.Env, f.Name)
		v.showRegions(f, reply.List(1), reply.List(2))
		v.showStarts(f, reply.List(3))
	}
}

// showRegions goes through a fleet's regions by name, so that every front end admits the same.
func (v view) showRegions(f store.Fleet, warm, mishaps store.Reply) {
	counts := map[string]map[string]float64{anyRegion: {}, Other: {}}
	note := func(region, kind string, count int64) {
		if counts[region] == nil {
			counts[region] = map[string]float64{}
		}
		counts[region][kind] = float64(count)
	}
	for i := 0; i < len(warm); i += 2 {
		note(warm.String(i), "missing_warm", warm.Int(i+1))
	}
	for i := 0; i < len(mishaps); i += 3 {
		note(mishaps.String(i), mishaps.String(i+1), mishaps.Int(i+2))
	}
	for _, region := range slices.Sorted(maps.Keys(counts)) {
		label := region
		if region != anyRegion && region != Other && (!v.regions.admits(region) || !v.fleetRegions.admits([3]string{f.Env, f.Name, region})) {
			label = Other
		}
		if missing, wanted := counts[region]["missing_warm"]; wanted {
			v.add(missingWarm, missing, f.Env, f.Name, label)
		}
		v.add(noCapacity, counts[region]["no_capacity"], f.Env, f.Name, label)
		for _, reason := range []string{"crashed", "lost", "start_failed", "start_timeout"} {
			// Every process has a region, so most fleets need no series for the two that are none.
			if count := counts[region][reason]; count > 0 || label != anyRegion && label != Other {
				v.add(crashes, count, f.Env, f.Name, label, reason)
			}
		}
	}
}

func (v view) showStarts(f store.Fleet, starts store.Reply) {
	h := v.histogram(processStarts, f.Env, f.Name)
	h.count, h.sum = h.count+uint64(starts.Int(0)), h.sum+float64(starts.Int(1))/1000
	for i := 2; i < len(starts); i += 2 {
		h.within[float64(starts.Int(i))/1000] += uint64(starts.Int(i + 1))
	}
}
