//go:build linux

package faults

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	// More players want a room than fit.
	capacity, players = 4, 12
)

// teamSeats is the capacity of each of the two teams that every other room has.
const teamSeats = capacity / 2

type verb string

const (
	reserve    verb = "reserve" // in a room that is asked for by name
	search     verb = "search"  // by an attribute that only this room has
	admit      verb = "admit"
	free       verb = "free"
	cancel     verb = "cancel"
	kick       verb = "kick"
	deleteRoom verb = "delete"
	look       verb = "look"
)

// action is an operation on one room.
type action struct {
	verb  verb
	party []int
	// reservation numbers the one that is made, or cancelled, or whose ticket is shown. It is never 0.
	reservation int
	// team is asked for, in a room that has teams.
	team string
}

// outcome is what the caller learned.
type outcome struct {
	unknown bool
	// refusal is "" for a success.
	refusal api.Code
	// A reservation and a look tell how many seats are taken, and a look tells the rest.
	taken int
	// fullestTeam is the most seats that one team has taken.
	fullestTeam int
	// later is set when the count may be of a later moment than the seats were given.
	later   bool
	closing bool
	seats   [players]api.Seat
}

// room is the contract's view of a room whose seats never expire, and whose server lists nobody.
type room struct {
	closing bool
	players [players]player
}

type player struct {
	seat api.Seat
	team string
	// ticket is the reservation whose ticket is good for the seat.
	ticket        int
	used, removed bool
}

func (r room) taken() (n int) {
	for _, p := range r.players {
		if p.seat != "" {
			n++
		}
	}
	return n
}

// refusals returns every reason against an action. The contract does not say which of several is given.
func (r room) refusals(a action) (reasons []api.Code) {
	if a.verb != reserve && a.verb != search && a.verb != admit {
		return nil
	}
	because := func(applies bool, code api.Code) {
		if applies {
			reasons = append(reasons, code)
		}
	}
	because(r.closing, api.ErrRoomClosed)
	needed, holds := 0, false
	for _, who := range a.party {
		p := r.players[who]
		because(p.removed, api.ErrRemovedFromRoom)
		if holds = holds || p.seat == api.SeatHeld; p.seat == "" {
			needed++
		}
	}
	if a.verb == admit {
		p := r.players[a.party[0]]
		because(p.ticket != a.reservation, api.ErrTicketInvalid)
		because(p.ticket == a.reservation && p.used, api.ErrTicketUsed)
		return reasons
	}
	because(r.taken()+needed > capacity, api.ErrRoomFull)
	onTeam := 0
	for who, p := range r.players {
		named := slices.Contains(a.party, who)
		because(named && p.seat == api.SeatAdmitted && p.team != a.team, api.ErrPlayerInMatch)
		if named || p.team == a.team {
			onTeam++
		}
	}
	because(a.team != "" && onTeam > teamSeats, api.ErrRoomFull)
	// A search passes over a full room, unless the party's own holds fill it.
	if a.verb == search && (reasons != nil || r.taken() == capacity && !holds) {
		return []api.Code{api.ErrNoRoom}
	}
	return reasons
}

// after returns the room after an action that is not refused.
func (r room) after(a action) room {
	r.closing = r.closing || a.verb == deleteRoom
	for who := range r.players {
		p, named := &r.players[who], slices.Contains(a.party, who)
		switch {
		case named && (a.verb == reserve || a.verb == search):
			*p = player{seat: cmp.Or(p.seat, api.SeatHeld), team: a.team, ticket: a.reservation}
		case named && a.verb == admit:
			p.seat, p.used = api.SeatAdmitted, true
		case named && a.verb == kick:
			*p = player{removed: true}
		case named && a.verb == free, a.verb == deleteRoom, a.verb == cancel && p.ticket == a.reservation && p.seat == api.SeatHeld:
			*p = player{removed: p.removed}
		}
	}
	return r
}

func (r room) step(a action, o outcome) (possible bool, next room) {
	if reasons := r.refusals(a); reasons != nil {
		return o.unknown || slices.Contains(reasons, o.refusal), r
	}
	switch next = r.after(a); {
	case o.unknown:
		// It never returns, so if it did not happen it fits at the very end, where nothing sees it.
		return true, next
	case o.refusal != "":
		return false, r
	case a.verb == look:
		for who, p := range r.players {
			if p.seat != o.seats[who] {
				return false, r
			}
		}
		return o.closing == r.closing && o.taken == r.taken(), r
	}
	return a.verb != reserve && a.verb != search || o.taken == next.taken() || o.later && o.taken <= capacity, next
}

var model = porcupine.Model{
	Init: func() any { return room{} },
	Step: func(state, input, output any) (bool, any) { return state.(room).step(input.(action), output.(outcome)) },
	DescribeOperation: func(input, output any) string {
		a, o := input.(action), output.(outcome)
		result := cmp.Or(string(o.refusal), "ok")
		switch {
		case o.unknown:
			result = "unknown"
		case a.verb == look:
			result = fmt.Sprintf("%q, closing %t", o.seats, o.closing)
		case o.taken > 0:
			result = fmt.Sprint(o.taken, " taken")
		}
		return fmt.Sprintf("%s %v %s #%d: %s", a.verb, a.party, a.team, a.reservation, result)
	},
}
