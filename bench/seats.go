//go:build unix

package main

import (
	"fmt"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	reservationsName = "Reservations"
	defaultHold      = 15 * time.Second
)

func seatMeasures() []measure {
	return []measure{
		{reservationsName, func(r *rig) []row { return measureReservations(r, reservationsName, false, 0.3) }},
		{"Reservations, keyed", func(r *rig) []row {
			return measureReservations(r, "Reservations, each with an Idempotency-Key", true, 0.35)
		}},
	}
}

func (r *rig) reserve(address string, f fleet, key, fields string, keyed bool) load {
	return r.wrk("reserve.lua", address, f.path()+"/reservations", key, fmt.Sprintf("user-%x-", time.Now().UnixMilli()), fields, keyed)
}

// seatRate counts only the seats that were given.
func (l load) seatRate() float64 { return float64(l.answered-l.refused) / l.took.Seconds() }

// measureReservations keeps the default hold, so later runs also pay for freeing the seats of earlier ones.
func measureReservations(r *rig, name string, keyed bool, least float64) []row {
	f := fleet{rooms: r.rooms, size: 20, capacity: 8}
	key := r.reset(api.RoleMatchmaker)
	r.prepare(f, neverStale(defaultHold), r.adminKey)
	checked := r.duration > defaultHold/2
	return r.compareSeats(name, f, key, keyed, least, func(l load) {
		if !checked {
			checked = true
			r.checkHeld(f, l)
		}
	})
}

// compareSeats alternates reservations in the front end, each run of which is checked, with the same requests to the ceiling.
func (r *rig) compareSeats(name string, f fleet, key string, keyed bool, least float64, checkRun func(load)) []row {
	ours, theirs := r.compare(func() float64 {
		l := r.reserve(r.front, f, key, "", keyed)
		checkRun(l)
		return l.seatRate()
	}, r.frozen(func() float64 { return r.reserve(r.ceiling, f, key, "", keyed).rate() }))
	return []row{rateRow(name, "ceiling", ours, theirs, least)}
}

// checkHeld compares the seats that a fleet holds with those given by a load, of which none has run out.
func (r *rig) checkHeld(f fleet, l load) {
	var got api.Fleet
	r.admin("GET", f.path(), nil, &got)
	l.checkSeats("usher", got.Held, f.rooms*(f.capacity-4))
}

// checkSeats allows for requests that were under way when wrk stopped.
func (l load) checkSeats(server string, held, free int) {
	if given := l.answered - l.refused; held < given || held > min(l.sent-l.refused, free) {
		failf("%s gave %d seats of %d asked for, and holds %d", server, given, l.sent, held)
	}
}
