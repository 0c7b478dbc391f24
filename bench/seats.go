//go:build unix

package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const reservationsName = "Reservations"

func seatMeasures() []measure {
	return []measure{
		{reservationsName, func(r *rig) ([]row, error) { return measureReservations(r, reservationsName, false, 0.3) }},
		{"Reservations, keyed", func(r *rig) ([]row, error) {
			return measureReservations(r, "Reservations, each with an Idempotency-Key", true, 0)
		}},
		{"Reservation cost by rooms", measureReservationCost},
	}
}

// prepare fills a fleet whose rooms stay fresh with no beats. They belong to the key.
func (r *rig) prepare(f fleet, holdMS int64, key string) error {
	hour := time.Hour.Milliseconds()
	for i := range max(1, f.split) {
		if err := r.admin("PATCH", f.pathOf(i), api.FleetUpdate{StaleAfterMS: &hour, RemoveAfterMS: &hour, HoldMS: &holdMS}, nil); err != nil {
			return err
		}
	}
	return r.fill(f, r.front, key)
}

func (r *rig) reserve(address string, f fleet, key, fields string, keyed bool) (load, error) {
	return r.wrk("reserve.lua", address, f.path()+"/reservations", key, fmt.Sprintf("user-%x-", time.Now().UnixMilli()), fields, keyed)
}

// seatRate counts only the seats that were given.
func (l load) seatRate() float64 { return float64(l.answered-l.refused) / l.took.Seconds() }

// measureReservations keeps the default hold, so later runs also pay for freeing the seats of earlier ones.
func measureReservations(r *rig, name string, keyed bool, least float64) ([]row, error) {
	const holdMS = 15_000
	f := fleet{rooms: r.rooms, size: 20, capacity: 8}
	key, err := r.reset(api.RoleMatchmaker)
	if err := cmp.Or(err, r.prepare(f, holdMS, r.adminKey)); err != nil {
		return nil, err
	}
	checked := r.duration > holdMS*time.Millisecond/2
	ours, theirs, err := r.inTurn(func() (float64, error) {
		l, err := r.reserve(r.front, f, key, "", keyed)
		if err == nil && !checked {
			checked, err = true, r.checkHeld(f, l)
		}
		return l.seatRate(), err
	}, r.frozen(func() (float64, error) {
		l, err := r.reserve(r.ceiling, f, key, "", keyed)
		return l.rate(), err
	}))
	if err != nil {
		return nil, err
	}
	return []row{rateRow(name, "ceiling", ours, theirs, least)}, nil
}

// checkHeld compares the seats that a fleet holds with those given by a load, of which none has run out.
func (r *rig) checkHeld(f fleet, l load) error {
	var got api.Fleet
	if err := r.admin("GET", f.path(), nil, &got); err != nil {
		return err
	}
	return l.checkSeats(got.Held, f.rooms*(f.capacity-4))
}

// checkSeats allows for requests that were under way when wrk stopped.
func (l load) checkSeats(held, free int) error {
	if given := l.answered - l.refused; held < given || held > min(l.sent-l.refused, free) {
		return fmt.Errorf("%d seats were given of %d asked for, and %d are held", given, l.sent, held)
	}
	return nil
}

// measureReservationCost compares a fleet with one a tenth its size. Holds are
// short, so that the small one does not fill, and each has 100 rooms with a rare attribute.
func measureReservationCost(r *rig) ([]row, error) {
	const most = 1.5
	large, small := fleet{rooms: r.rooms, size: 20, capacity: 8}, fleet{name: "small", rooms: r.rooms / 10, size: 20, capacity: 8}
	rare := api.Beat{Instance: "rare"}
	for i := range 100 {
		rare.Rooms = append(rare.Rooms, api.Report{Name: fmt.Sprint("rare-", i), Capacity: 100, Attributes: map[string]string{"mode": "ctf", "map": "rare"}})
	}
	key, err := r.reset(api.RoleMatchmaker)
	for _, f := range []fleet{large, small} {
		err = cmp.Or(err, r.prepare(f, 100, r.adminKey), r.admin("POST", f.path()+"/heartbeat", rare, nil))
	}
	if err != nil {
		return nil, err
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
		in := func(f fleet) func() (float64, error) {
			return func() (float64, error) {
				l, err := r.reserve(r.front, f, key, search.fields, false)
				return search.rate(l), err
			}
		}
		ours, theirs, err := r.inTurn(in(large), in(small))
		if err != nil {
			return nil, err
		}
		row := growthRow("Cost of a reservation: "+search.name, atRooms(small.rooms), ours, theirs, most)
		rows = append(rows, row)
	}
	return rows, nil
}
