//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// shapeMeasures beat fleets that are dearer than the usual one.
func shapeMeasures() (measures []measure) {
	for _, players := range []int{100, 1000} {
		name := fmt.Sprintf("20 rooms a request, rosters of %s", thousands(float64(players)))
		measures = append(measures, measure{name, func(r *rig) ([]row, error) {
			f := fleet{rooms: r.share(players / 10), size: 20, capacity: players + 4, extra: players - 4}
			return measureShape(r, name+", "+atRooms(f.rooms), f)
		}})
	}
	for _, b := range []beating{{name: singleName, size: 1}, {name: batchName, size: 20}} {
		measures = append(measures, measure{b.name + ", small fleets", func(r *rig) ([]row, error) {
			const each = 100
			f := fleet{rooms: r.rooms, size: b.size, capacity: 8, split: r.rooms / each}
			return measureShape(r, fmt.Sprintf("%s, %s fleets of %d rooms", b.name, thousands(float64(f.split)), each), f)
		}})
	}
	return measures
}

func measureShape(r *rig, name string, f fleet) ([]row, error) {
	load, err := r.lasting(f, longHold, r.baseline)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := r.compare(load.at(r.front), r.frozen(load.at(r.baseline)))
	if err != nil {
		return nil, err
	}
	return []row{rateRow(name, "baseline", ours, theirs, 0)}, load.checkSample()
}

func embeddedMeasures() []measure {
	at := func(name string, share int) measure {
		return measure{"Embedded store with " + name, func(r *rig) ([]row, error) { return measureEmbedded(r, r.share(share)) }}
	}
	return []measure{at("few rooms", 100), at("more rooms", 50), at("most rooms", 10)}
}

// measureEmbedded compares two front ends. Holds are short, so that the rooms do not fill.
func measureEmbedded(r *rig, rooms int) ([]row, error) {
	embedded, err := startServer(r.ctx, r.options, func(own *rig) (string, error) {
		return own.start("env", "-u", "USHER_REDIS", r.usher, "serve")
	})
	if err != nil {
		return nil, err
	}
	defer embedded.close()
	f := fleet{rooms: rooms, size: 20, capacity: 8}
	var loads []*beatLoad
	var beats, seats []side
	for _, own := range []*rig{embedded, r} {
		key, keyErr := own.newKey(api.RoleMatchmaker)
		load, err := own.lasting(f, 100*time.Millisecond)
		if err := cmp.Or(keyErr, err, own.freeze()); err != nil {
			return nil, err
		}
		loads, beats = append(loads, load), append(beats, own.thawed(load.at(own.front)))
		seats = append(seats, own.thawed(func() (float64, error) {
			own.connections = connections
			l, err := own.reserve(own.front, f, key, "", false)
			return l.seatRate(), err
		}))
	}
	if keys, err := embedded.client.DBSize(r.ctx).Result(); err != nil || keys > 0 {
		return nil, cmp.Or(err, errors.New("the front end uses Redis, and not its embedded store"))
	}
	ours, theirs, err := r.compare(beats[0], beats[1])
	for _, load := range loads {
		err = cmp.Or(err, load.rig.thaw(), load.checkSample(), load.rig.freeze())
	}
	if err != nil {
		return nil, err
	}
	ourSeats, theirSeats, err := r.compare(seats[0], seats[1])
	if err != nil {
		return nil, err
	}
	return []row{
		rateRow("Embedded store "+atRooms(rooms)+": "+batchName, "on Redis", ours, theirs, 0),
		rateRow("Embedded store "+atRooms(rooms)+": reservations", "on Redis", ourSeats, theirSeats, 0),
	}, nil
}
