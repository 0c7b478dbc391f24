//go:build unix

package main

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	dashboards = 5
	// refreshEvery is REFRESH_MS of the dashboard's core/poll.js.
	refreshEvery = 5 * time.Second
	// refreshesInWindow is how many refreshes one reading of the rooms serves.
	refreshesInWindow = 2
	// The dashboards' clocks are up to this far ahead or behind.
	clockError = time.Second
)

// refreshRequests are what Game Rooms asks at each refresh. checkRefresh holds them to the real page.
var refreshRequests = []string{
	"/v1/envs",
	"/v1/envs/bench/fleets",
	"/v1/envs/bench/rooms?limit=100&accept_age_ms=9000",
	"/v1/envs/bench/summary?accept_age_ms=9000",
}

func dashboardMeasures() []measure {
	return []measure{{"Dashboard: first page and search", measureBrowsing}, {watchedName, measureWatchedBeats}}
}

const watchedName = "Dashboard: beats with five open"

// measureWatchedBeats alternates windows of whole refresh periods, with dashboards and without.
func measureWatchedBeats(r *rig) []row {
	// The cost is less than the noise of one pair, so there are more pairs.
	r.duration, r.runs = refreshesInWindow*refreshEvery, 2*r.runs-1
	load := beating{size: 20, period: 10}.prepare(r)
	viewer := r.newKey(api.RoleViewer)
	late := 0
	alone := load.at(r.front)
	watched := func() float64 {
		// wrk has begun by the first dashboard's refresh.
		lastAnswer := r.refreshAround(time.Now().Add(2*clockError), viewer)
		rate := alone()
		if ended := time.Now(); lastAnswer().After(ended) {
			late++
		}
		return rate
	}
	ours, theirs := r.compare(watched, alone)
	load.checkRooms()
	result := rateRow(watchedName, "with none", ours, theirs, 0.9)
	// A refresh that outlasts its window has not been paid for in full.
	if late > 0 {
		result.result += fmt.Sprintf(", %d of %d refreshes late", late, r.runs)
		result.missed = result.missed || 2*late > r.runs
	}
	return []row{result}
}

// refreshAround has each dashboard refresh when its own clock shows a time, and each period for the rest of a window.
// The function that it returns waits for the last answer, and says when that came.
func (r *rig) refreshAround(at time.Time, key string) func() time.Time {
	var group errgroup.Group
	perRefresh := dashboards * len(refreshRequests)
	answered := make([]time.Time, refreshesInWindow*perRefresh)
	for i := range answered {
		dashboard, path := time.Duration(i%perRefresh/len(refreshRequests)), refreshRequests[i%len(refreshRequests)]
		due := at.Add(time.Duration(i/perRefresh) * refreshEvery)
		group.Go(func() error {
			time.Sleep(time.Until(due) - clockError + 2*clockError*dashboard/(dashboards-1))
			err := r.call("GET", r.front+path, key, nil, nil)
			answered[i] = time.Now()
			return err
		})
	}
	return func() time.Time {
		check(group.Wait())
		return slices.MaxFunc(answered, time.Time.Compare)
	}
}
