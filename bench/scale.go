//go:build unix

package main

import (
	"cmp"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

const beatCostName = "Cost of a beat"

func scaleMeasures() []measure {
	return []measure{{"Rates in small fleets", measureSmall}, {beatCostName + ", and rates in large fleets", measureLarge}}
}

// sized is a fleet in a rig of its own, whose front end is frozen except in its own runs.
type sized struct{ *beatLoad }

func startSized(r *rig, rooms int) (sized, error) {
	own, err := startRig(r.ctx, r.options)
	if err != nil {
		return sized{}, err
	}
	load, err := own.lasting(fleet{rooms: rooms, size: 20, capacity: largeRoom}, longHold, own.baseline)
	if err = cmp.Or(err, own.freeze()); err != nil {
		own.close()
	}
	return sized{load}, err
}

// wholeRound runs wrk until it has gone round every room, and returns the mean rate.
func (s sized) wholeRound() (rate float64, err error) {
	front, runs := s.rig.front, 0.0
	for end := s.sent[front] + s.fleet.servers(); s.sent[front] < end; runs++ {
		one, err := s.run(front)
		if err != nil {
			return 0, err
		}
		rate += one
	}
	return rate / runs, nil
}

func (s sized) usher() side    { return s.rig.thawed(s.wholeRound) }
func (s sized) baseline() side { return s.at(s.rig.baseline) }

func (s sized) beatRow(ours, theirs []float64) row {
	return rateRow(batchName+" "+atRooms(s.fleet.rooms), "baseline", ours, theirs, 0)
}

func measureSmall(r *rig) (rows []row, err error) {
	for _, rooms := range slices.Compact([]int{r.share(1000), r.share(100), r.share(10)}) {
		s, err := startSized(r, rooms)
		if err != nil {
			return nil, err
		}
		ours, theirs, err := r.compare(s.usher(), s.baseline())
		err = cmp.Or(err, s.rig.thaw(), s.checkSample())
		if s.rig.close(); err != nil {
			return nil, err
		}
		rows = append(rows, s.beatRow(ours, theirs))
	}
	return rows, nil
}

// measureLarge takes all its rows from one fill of each size.
func measureLarge(r *rig) ([]row, error) {
	const most = 1.3
	var both [2]sized
	for i, rooms := range []int{r.rooms, 10 * r.rooms} {
		s, err := startSized(r, rooms)
		if err != nil {
			return nil, err
		}
		defer s.rig.close()
		both[i] = s
	}
	small, large := both[0], both[1]
	rates, err := r.alternate(small.baseline(), small.usher(), large.usher(), large.baseline())
	if err != nil {
		return nil, err
	}
	rows := []row{
		small.beatRow(rates[1], rates[0]), large.beatRow(rates[2], rates[3]),
		growthRow(beatCostName+" "+atRooms(large.fleet.rooms), atRooms(small.fleet.rooms), rates[2], rates[1], most),
	}
	for _, s := range both {
		if err := cmp.Or(s.rig.thaw(), s.checkSample()); err != nil {
			return nil, err
		}
		seats, err := s.reservations()
		if err := cmp.Or(err, s.rig.freeze()); err != nil {
			return nil, err
		}
		rows = append(rows, seats...)
	}
	return rows, nil
}

// reservations carries usher's curve on beyond the sizes at which the peer is measured.
func (s sized) reservations() ([]row, error) {
	r, f := s.rig, s.fleet
	r.connections = connections
	key, err := r.newKey(api.RoleMatchmaker)
	if err != nil {
		return nil, err
	}
	var all load
	return r.compareSeats(reservationsName+" "+atRooms(f.rooms), f, key, false, 0, func(l load) error {
		all.sent, all.answered, all.refused = all.sent+l.sent, all.answered+l.answered, all.refused+l.refused
		return r.checkHeld(f, all)
	})
}
