//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const memoryName = "Redis memory for a room"

func storageMeasures() []measure {
	return []measure{{"memory", measureMemory}, {"reaper", measureReaper}}
}

// growth empties Redis, and returns a function that gives the bytes which it has gained since, and a server's key.
func (r *rig) growth() (gained side, key string, err error) {
	key, resetErr := r.reset(api.RoleServer)
	before, err := r.info("Memory", "used_memory")
	return func() (float64, error) {
		now, err := r.info("Memory", "used_memory")
		return now - before, err
	}, key, cmp.Or(resetErr, err)
}

// measureMemory takes the dearer case, a server for each room, and counts the rooms' events too.
func measureMemory(r *rig) ([]row, error) {
	const most = 1500
	f := fleet{rooms: r.rooms, size: 1, capacity: 8}
	after := func(fill func(key string) error) side {
		return func() (float64, error) {
			gained, key, err := r.growth()
			if err := cmp.Or(err, fill(key)); err != nil {
				return 0, err
			}
			bytes, err := gained()
			return bytes / float64(r.rooms), err
		}
	}
	ours, theirs, err := r.compare(after(func(key string) error { return r.fill(f, r.front, key) }), after(func(key string) error {
		// This baseline ends before memory is read, or the buffers of its many connections would count.
		baseline, err := r.start(os.Args[0], "yardstick", "baseline", r.redis.Addr)
		if err != nil {
			return err
		}
		defer r.stopLast()
		return r.fill(f, baseline, key)
	}))
	if err != nil {
		return nil, err
	}
	return []row{{
		measure: memoryName, yardstick: "baseline " + spread(theirs, thousands, " bytes"), result: spread(ours, thousands, " bytes"),
		target: "at most " + thousands(most), missed: median(ours) > most,
	}}, nil
}

// silence is what the runs of the reaper showed, in ms and MiB.
type silence struct{ filling, removing, full, left []float64 }

func measureReaper(r *rig) ([]row, error) {
	const mostLeft = 40
	if err := r.client.ConfigSet(r.ctx, "slowlog-max-len", "1000000").Err(); err != nil {
		return nil, err
	}
	if err := r.client.ConfigSet(r.ctx, "slowlog-log-slower-than", "500").Err(); err != nil {
		return nil, err
	}
	var s silence
	for run := range r.runs {
		if err := s.run(r); err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "  longest call %.1f ms, left %.1f MiB\n", s.removing[run], s.left[run])
	}
	gone, full := "Left in Redis after "+thousands(float64(r.rooms))+" rooms have gone", "with the rooms "+spread(s.full, tenths, " MiB")
	return []row{
		{measure: "Longest script call, removing every room", yardstick: "adding them " + spread(s.filling, tenths, " ms"), result: spread(s.removing, tenths, " ms")},
		{
			measure: gone, yardstick: full, result: spread(s.left, tenths, " MiB"),
			target: fmt.Sprint("at most ", mostLeft, " MiB"), missed: median(s.left) > mostLeft,
		},
	}, nil
}

// run fills a fleet, and lets every room go silent.
func (s *silence) run(r *rig) error {
	gained, key, err := r.growth()
	note := func(figures *[]float64, take side, unit float64) error {
		figure, err := take()
		*figures = append(*figures, figure/unit)
		return err
	}
	if err := cmp.Or(err, r.fill(fleet{rooms: r.rooms, size: 20, capacity: 8}, r.front, key)); err != nil {
		return err
	}
	return cmp.Or(
		note(&s.filling, r.longestCall, 1), note(&s.full, gained, 1<<20),
		r.awaitNoRooms(),
		note(&s.removing, r.longestCall, 1), note(&s.left, gained, 1<<20),
	)
}

// longestCall returns the ms of the longest call in Redis's slow log, and empties that.
func (r *rig) longestCall() (float64, error) {
	calls, err := r.client.SlowLogGet(r.ctx, -1).Result()
	var longest time.Duration
	for _, call := range calls {
		longest = max(longest, call.Duration)
	}
	return longest.Seconds() * 1000, cmp.Or(err, r.client.SlowLogReset(r.ctx).Err())
}

func (r *rig) awaitNoRooms() error {
	return r.poll(250*time.Millisecond, 2*time.Minute, errors.New("silent rooms are left after two minutes"), func() (bool, error) {
		var left api.Fleet
		err := r.admin("GET", fleet{}.path(), nil, &left)
		return left.Rooms == 0, err
	})
}
