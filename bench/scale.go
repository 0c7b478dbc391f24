//go:build unix

package main

import (
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

const beatCostName = "Cost of a beat"

func scaleMeasures() []measure {
	return []measure{{"Rates in small fleets", measureSmall}, {beatCostName + ", and rates in large fleets", measureLarge}}
}

// sized is a fleet in a rig of its own, whose front end is frozen except in its own runs.
type sized struct{ *beatLoad }

func startSized(r *rig, rooms int) sized {
	own := r.another()
	own.startAll()
	load := own.lasting(fleet{rooms: rooms, size: 20, capacity: largeRoom}, longHold, own.baseline)
	own.freeze()
	return sized{load}
}

// wholeRound runs wrk until it has gone round every room, and returns the mean rate.
func (s sized) wholeRound() float64 {
	front, rate, runs := s.rig.front, 0.0, 0.0
	for end := s.sent[front] + s.fleet.servers(); s.sent[front] < end; runs++ {
		rate += s.run(front)
	}
	return rate / runs
}

func (s sized) usher() side    { return s.rig.thawed(s.wholeRound) }
func (s sized) baseline() side { return s.at(s.rig.baseline) }

func (s sized) beatRow(ours, theirs []float64) row {
	return rateRow(batchName+" "+atRooms(s.fleet.rooms), "baseline", ours, theirs, 0)
}

func measureSmall(r *rig) (rows []row) {
	for _, rooms := range slices.Compact([]int{r.share(1000), r.share(100), r.share(10)}) {
		s := startSized(r, rooms)
		rows = append(rows, s.beatRow(r.compare(s.usher(), s.baseline())))
		s.rig.thaw()
		s.checkSample()
		check(s.rig.close())
	}
	return rows
}

// measureLarge takes all its rows from one fill of each size.
func measureLarge(r *rig) []row {
	const most = 1.3
	small, large := startSized(r, r.rooms), startSized(r, 10*r.rooms)
	rates := r.alternate(small.baseline(), small.usher(), large.usher(), large.baseline())
	rows := []row{
		small.beatRow(rates[1], rates[0]), large.beatRow(rates[2], rates[3]),
		growthRow(beatCostName+" "+atRooms(large.fleet.rooms), atRooms(small.fleet.rooms), rates[2], rates[1], most),
	}
	for _, s := range []sized{small, large} {
		s.rig.thaw()
		s.checkSample()
		rows = append(rows, s.reservations()...)
		s.rig.freeze()
	}
	return rows
}

// reservations carries usher's curve on beyond the sizes at which the peer is measured.
func (s sized) reservations() []row {
	r, f := s.rig, s.fleet
	r.connections = connections
	var all load
	return r.compareSeats(reservationsName+" "+atRooms(f.rooms), f, r.newKey(api.RoleMatchmaker), false, 0, func(l load) {
		all.sent, all.answered, all.refused = all.sent+l.sent, all.answered+l.answered, all.refused+l.refused
		r.checkHeld(f, all)
	})
}
