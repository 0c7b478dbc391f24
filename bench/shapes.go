//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// shapeMeasures beat fleets that are dearer than the usual one.
func shapeMeasures() (measures []measure) {
	for _, players := range []int{100, 1000} {
		name := fmt.Sprintf("20 rooms a request, rosters of %s", thousands(float64(players)))
		measures = append(measures, measure{name, func(r *rig) []row {
			f := fleet{rooms: r.share(players / 10), size: 20, capacity: players + 4, extra: players - 4}
			return measureShape(r, name+", "+atRooms(f.rooms), f, 0)
		}})
	}
	for _, b := range []beating{{name: singleName, size: 1, least: 1.1}, {name: batchName, size: 20}} {
		measures = append(measures, measure{b.name + ", small fleets", func(r *rig) []row {
			const each = 100
			f := fleet{rooms: r.rooms, size: b.size, capacity: 8, split: r.rooms / each}
			return measureShape(r, fmt.Sprintf("%s, %s fleets of %d rooms", b.name, thousands(float64(f.split)), each), f, b.least)
		}})
	}
	return measures
}

func measureShape(r *rig, name string, f fleet, least float64) []row {
	load := r.lasting(f, longHold, r.baseline)
	ours, theirs := r.compare(load.at(r.front), r.frozen(load.at(r.baseline)))
	load.checkSample()
	return []row{rateRow(name, "baseline", ours, theirs, least)}
}

func embeddedMeasures() []measure {
	at := func(name string, share int) measure {
		return measure{"Embedded store with " + name, func(r *rig) []row { return measureEmbedded(r, r.share(share)) }}
	}
	return []measure{at("few rooms", 100), at("more rooms", 50), at("most rooms", 10)}
}

// measureEmbedded compares two front ends. Holds are short, so that the rooms do not fill.
func measureEmbedded(r *rig, rooms int) []row {
	embedded := r.another()
	embedded.startRedis()
	embedded.startFront("env", "-u", "USHER_REDIS", r.usher, "serve")
	f := fleet{rooms: rooms, size: 20, capacity: 8}
	var loads []*beatLoad
	var beats, seats []side
	for _, own := range []*rig{embedded, r} {
		key := own.newKey(api.RoleMatchmaker)
		load := own.lasting(f, 100*time.Millisecond)
		own.freeze()
		loads, beats = append(loads, load), append(beats, own.thawed(load.at(own.front)))
		seats = append(seats, own.thawed(func() float64 {
			own.connections = connections
			return own.reserve(own.front, f, key, "", false).seatRate()
		}))
	}
	if must.Get(embedded.client.DBSize(r.ctx).Result()) > 0 {
		failf("the front end uses Redis, and not its embedded store")
	}
	ours, theirs := r.compare(beats[0], beats[1])
	for _, load := range loads {
		load.rig.thaw()
		load.checkSample()
		load.rig.freeze()
	}
	ourSeats, theirSeats := r.compare(seats[0], seats[1])
	return []row{
		rateRow("Embedded store "+atRooms(rooms)+": "+batchName, "on Redis", ours, theirs, 0),
		rateRow("Embedded store "+atRooms(rooms)+": reservations", "on Redis", ourSeats, theirSeats, 0),
	}
}
