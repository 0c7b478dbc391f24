//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func storageMeasures() []measure {
	return []measure{{"memory", measureMemory}, {"reaper", measureReaper}}
}

// measureMemory takes the dearer case, a server for each room, and counts the rooms' events too.
func measureMemory(r *rig) ([]row, error) {
	const most = 1500
	key, resetErr := r.reset(api.RoleServer)
	before, beforeErr := r.info("Memory", "used_memory")
	fillErr := r.fill(fleet{rooms: r.rooms, size: 1, capacity: 8}, r.front, key)
	after, afterErr := r.info("Memory", "used_memory")
	each := (after - before) / float64(r.rooms)
	return []row{{
		measure: "Redis memory for a room", result: thousands(each) + " bytes",
		target: "at most " + thousands(most), missed: each > most,
	}}, cmp.Or(resetErr, beforeErr, fillErr, afterErr)
}

// measureReaper lets every room go silent, and reads Redis's log of slow calls.
func measureReaper(r *rig) ([]row, error) {
	key, err := r.reset(api.RoleServer)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(
		r.fill(fleet{rooms: r.rooms, size: 20, capacity: 8}, r.front, key),
		r.client.ConfigSet(r.ctx, "slowlog-max-len", "1000000").Err(),
		r.client.ConfigSet(r.ctx, "slowlog-log-slower-than", "500").Err(),
		r.client.SlowLogReset(r.ctx).Err(),
	); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(250 * time.Millisecond) {
		var left api.Fleet
		if err := r.admin("GET", fleet{}.path(), nil, &left); err != nil {
			return nil, err
		}
		if left.Rooms == 0 {
			break
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%d silent rooms are left after two minutes", left.Rooms)
		}
	}
	calls, err := r.client.SlowLogGet(r.ctx, -1).Result()
	var longest time.Duration
	for _, call := range calls {
		longest = max(longest, call.Duration)
	}
	return []row{{
		measure: "Longest script call, removing every room", result: fmt.Sprintf("%.1f ms", longest.Seconds()*1000),
	}}, errors.Join(err, r.client.ConfigSet(r.ctx, "slowlog-log-slower-than", "10000").Err())
}
