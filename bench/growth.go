//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// growthMeasures show whether an operation's cost grows with what it does not touch.
func growthMeasures() []measure {
	return []measure{
		{"Reservation cost by rooms", measureReservationCost},
		{"Search for two attributes that no room has together", measureDisjointSearch},
		{"Draining one instance", measureDrain},
		{"Removals", measureRemovals},
	}
}

// largeAndSmall returns a fleet, and one a tenth its size.
func (r *rig) largeAndSmall() (large, small fleet) {
	return fleet{rooms: r.rooms, size: 20, capacity: 8}, fleet{name: "small", rooms: r.share(10), size: 20, capacity: 8}
}

// measureReservationCost has short holds, so that the small fleet does not fill.
// Each fleet has 100 rooms with a rare attribute.
func measureReservationCost(r *rig) []row {
	const most = 1.5
	large, small := r.largeAndSmall()
	rare := api.Beat{Instance: "rare"}
	for i := range 100 {
		rare.Rooms = append(rare.Rooms, api.Report{Name: fmt.Sprint("rare-", i), Capacity: 100, Attributes: map[string]string{"mode": "ctf", "map": "rare"}})
	}
	key := r.reset(api.RoleMatchmaker)
	for _, f := range []fleet{large, small} {
		r.prepare(f, neverStale(100*time.Millisecond), r.adminKey)
		r.admin("POST", f.path()+"/heartbeat", rare, nil)
	}

	var rows []row
	for _, search := range []struct {
		name, fields string
		rate         func(load) float64
	}{
		{"any room", "", load.seatRate},
		{"a rare attribute", `,"attributes":{"mode":"ctf","map":"rare"}`, load.seatRate},
		{"no match", `,"attributes":{"mode":"ctf","map":"none"}`, load.rate},
	} {
		in := func(f fleet) side {
			return func() float64 { return search.rate(r.reserve(r.front, f, key, search.fields, false)) }
		}
		ours, theirs := r.compare(in(large), in(small))
		rows = append(rows, growthRow("Cost of a reservation: "+search.name, atRooms(small.rooms), ours, theirs, most))
	}
	return rows
}

// measureDisjointSearch deals the two kinds of room out in turn, so that no order of names keeps them apart.
func measureDisjointSearch(r *rig) []row {
	const most = 2
	large, small := r.largeAndSmall()
	kinds := []map[string]string{{"mode": "ranked", "map": "a"}, {"mode": "casual", "map": "b"}}
	key := r.reset(api.RoleMatchmaker)
	in := func(f fleet) side {
		r.admin("PATCH", f.path(), neverStale(defaultHold), nil)
		r.fillWith(f, func(room int, report *api.Report) { report.Attributes = kinds[room%2] })
		return r.repeated(func(int) {
			body := []byte(`{"players":["ada"],"attributes":{"mode":"ranked","map":"b"}}`)
			if err := r.call("POST", r.front+f.path()+"/reservations", key, body, nil); err == nil || !strings.Contains(err.Error(), string(api.ErrNoRoom)) {
				failf("the search should find no room: %w", err)
			}
		})
	}
	ours, theirs := r.compare(in(large), in(small))
	return []row{growthRow("Cost of a search for two common attributes that no room has together", atRooms(small.rooms), ours, theirs, most)}
}

// repeated makes one call after another for the length of a run, and gives their rate.
func (r *rig) repeated(call func(n int)) side {
	calls := 0
	return func() float64 {
		began, before := time.Now(), calls
		for ; time.Since(began) < r.duration; calls++ {
			call(calls)
		}
		return float64(calls-before) / time.Since(began).Seconds()
	}
}

// measureDrain counts a drain, a look at one of its rooms, and the undoing as one.
func measureDrain(r *rig) []row {
	const most = 2
	large, small := r.largeAndSmall()
	in := func(f fleet) side {
		r.prepare(f, neverStale(defaultHold), r.adminKey)
		return r.repeated(func(n int) {
			server := n % f.servers()
			instance := f.farm().Instance(server)
			var room api.Room
			r.admin("POST", f.path()+"/drain", api.FleetDrain{Instance: instance}, nil)
			if r.admin("GET", f.path()+"/rooms/"+farm.Name(server*f.size, 0), nil, &room); room.Placement != api.PlacementDraining {
				failf("a room of %s is %s after its drain", instance, room.Placement)
			}
			check(r.call("DELETE", r.front+f.path()+"/drain?instance="+instance, r.adminKey, nil, nil))
		})
	}
	ours, theirs := r.compare(in(large), in(small))
	return []row{growthRow("Cost of draining one instance", atRooms(small.rooms), ours, theirs, most)}
}

// measureRemovals compares a room that has nearly the most removals with one that has few. A step removes
// a player, and sends a beat in which the room's count has changed.
func measureRemovals(r *rig) []row {
	const most, steps = 1.5, 100
	earlier := min(r.rooms, limits.Removals-steps*r.runs)
	path := fleet{}.path()
	r.admin("PATCH", path, neverStale(defaultHold), nil)
	in := func(room string, removals int) side {
		beat := func(n int) {
			r.admin("POST", path+"/heartbeat", api.Beat{Instance: room, Rooms: []api.Report{{Name: room, Capacity: 8, Players: []string{"ada", "bob"}[:1+n%2]}}}, nil)
		}
		remove := func(n int) error {
			return r.call("DELETE", fmt.Sprint(r.front, path, "/rooms/", room, "/players/gone-", n), r.adminKey, nil, nil)
		}
		beat(0)
		var group errgroup.Group
		group.SetLimit(8)
		for n := range removals {
			group.Go(func() error { return remove(n) })
		}
		check(group.Wait())
		return func() float64 {
			began := time.Now()
			for range steps {
				check(remove(removals))
				removals++
				beat(removals)
			}
			return steps / time.Since(began).Seconds()
		}
	}
	ours, theirs := r.compare(in("many", earlier), in("few", 0))
	return []row{growthRow("Cost of a removal and a beat, after "+thousands(float64(earlier))+" removals", "after none", ours, theirs, most)}
}
