//go:build unix

package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const memoryName = "Redis memory for a room"

func storageMeasures() []measure {
	return []measure{{"memory", measureMemory}, {"kept replies", measureKeptReplies}, {"reaper", measureReaper}}
}

// growth empties Redis, and returns a function that gives the bytes which it has gained since, and a server's key.
func (r *rig) growth() (gained side, key string) {
	key = r.reset(api.RoleServer)
	before := r.info("Memory", "used_memory")
	return func() float64 { return r.info("Memory", "used_memory") - before }, key
}

// measureMemory takes the dearer case, a server for each room, and counts the rooms' events too.
func measureMemory(r *rig) []row {
	const most = 1200
	f := fleet{rooms: r.rooms, size: 1, capacity: 8}
	after := func(fill func(key string)) side {
		return func() float64 {
			gained, key := r.growth()
			fill(key)
			return gained() / float64(r.rooms)
		}
	}
	ours, theirs := r.compare(after(func(key string) { r.fill(f, r.front, key) }), after(func(key string) {
		// This baseline ends before memory is read, or the buffers of its many connections would count.
		baseline := r.start(os.Args[0], "yardstick", "baseline", r.redis.Addr)
		defer r.stopLast()
		r.fill(f, baseline, key)
	}))
	return []row{{
		measure: memoryName, yardstick: "baseline " + spread(theirs, thousands, " bytes"), result: spread(ours, thousands, " bytes"),
		target: "at most " + thousands(most), missed: median(ours) > most,
	}}
}

// measureKeptReplies has one player reserve again and again, so that only the replies add up.
func measureKeptReplies(r *rig) []row {
	f, count := fleet{rooms: 20, size: 20, capacity: 8}, r.share(50)
	sizes := r.alternate(func() float64 {
		gained, key := r.growth()
		r.prepare(f, neverStale(defaultHold), key)
		before := gained()
		for range count {
			check(r.call("POST", r.front+f.path()+"/reservations", r.adminKey, []byte(`{"players":["ada"]}`), nil, [2]string{"Idempotency-Key", rand.Text()}))
		}
		return (gained() - before) / float64(count)
	})[0]
	return []row{{measure: "Redis memory for a reservation's reply, kept under an Idempotency-Key", result: spread(sizes, thousands, " bytes")}}
}

// silence is what the runs of the reaper showed, in ms and MiB.
type silence struct{ filling, removing, full, left []float64 }

func measureReaper(r *rig) []row {
	const mostLeft = 40
	check(r.client.ConfigSet(r.ctx, "slowlog-max-len", "1000000").Err())
	check(r.client.ConfigSet(r.ctx, "slowlog-log-slower-than", "500").Err())
	var s silence
	for run := range r.runs {
		s.run(r)
		fmt.Fprintf(os.Stderr, "  longest call %.1f ms, left %.1f MiB\n", s.removing[run], s.left[run])
	}
	gone, full := "Left in Redis after "+thousands(float64(r.rooms))+" rooms have gone", "with the rooms "+spread(s.full, tenths, " MiB")
	return []row{
		{measure: "Longest script call, removing every room", yardstick: "adding them " + spread(s.filling, tenths, " ms"), result: spread(s.removing, tenths, " ms")},
		{
			measure: gone, yardstick: full, result: spread(s.left, tenths, " MiB"),
			target: fmt.Sprint("at most ", mostLeft, " MiB"), missed: median(s.left) > mostLeft,
		},
	}
}

// run fills a fleet, and lets every room go silent.
func (s *silence) run(r *rig) {
	gained, key := r.growth()
	r.fill(fleet{rooms: r.rooms, size: 20, capacity: 8}, r.front, key)
	s.filling, s.full = append(s.filling, r.longestCall()), append(s.full, gained()/(1<<20))
	r.awaitNoRooms()
	s.removing, s.left = append(s.removing, r.longestCall()), append(s.left, gained()/(1<<20))
}

// longestCall returns the ms of the longest call in Redis's slow log, and empties that.
func (r *rig) longestCall() float64 {
	var longest time.Duration
	for _, call := range must.Get(r.client.SlowLogGet(r.ctx, -1).Result()) {
		longest = max(longest, call.Duration)
	}
	check(r.client.SlowLogReset(r.ctx).Err())
	return longest.Seconds() * 1000
}

func (r *rig) awaitNoRooms() {
	r.poll(250*time.Millisecond, 2*time.Minute, "silent rooms are left after two minutes", func() bool {
		var left api.Fleet
		r.admin("GET", fleet{}.path(), nil, &left)
		return left.Rooms == 0
	})
}
