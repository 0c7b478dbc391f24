//go:build linux

package faults

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	seatsFleet = "seats"
	// The first caller of a room sends no Idempotency-Key, and has the last players to itself.
	callers, turns, ownPlayers = 4, 20, 3
)

var epoch = time.Now()

func now() int64 { return int64(time.Since(epoch)) }

// history is what several callers did to one room at once. No player is in two rooms, so each is checked alone.
type history struct {
	l        *load
	name     string
	hasTeams bool

	mu           sync.Mutex
	operations   []porcupine.Operation
	reservations int
	given        []given
}

// given is a reservation that was answered.
type given struct {
	number  int
	party   []int
	request request
	id      string
	tickets []api.Ticket
}

func (h *history) player(who int) string { return fmt.Sprint(h.name, "-", who) }

func (h *history) beat(state int) request {
	report := api.Report{Name: h.name, Capacity: capacity, Players: []string{}, StudioState: fmt.Sprint(state), Attributes: map[string]string{"room": h.name}}
	if h.hasTeams {
		report.Teams = map[string]api.Team{"red": {Capacity: teamSeats}, "blue": {Capacity: teamSeats}}
	}
	return beatOf(seatsFleet, "server", report)
}

// open makes the room. A beat does not wait for a replica, but the removal after it does, and so for both.
func (h *history) open() bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		h.l.insist(0, h.beat(0))
		if a, _ := h.l.insist(1, onRoom("DELETE", seatsFleet, h.name, "/players/nobody")); a.ok() {
			return true
		}
	}
	h.l.s.t.Errorf("room %s could not be made", h.name)
	return false
}

func (h *history) play(stream uint64) {
	var all sync.WaitGroup
	for id := range callers {
		c := caller{h, id, rand.New(rand.NewPCG(seed, stream*callers+uint64(id)))}
		all.Go(func() {
			// A caller that is left in doubt goes, since each doubt doubles the checker's work.
			for turn := 0; turn < turns && c.act(turn); turn++ {
				time.Sleep(h.l.pause)
			}
		})
	}
	all.Wait()
}

type caller struct {
	*history
	id   int
	dice *rand.Rand
}

func (c caller) keyless() bool { return c.id == 0 }

func (c caller) party(size int) []int {
	first, count := 0, players-ownPlayers
	if c.keyless() {
		first, count = count, ownPlayers
	}
	party := c.dice.Perm(count)[:size]
	for i := range party {
		party[i] += first
	}
	return party
}

// recent returns one of the last reservations of this caller's players, whoever made it.
func (c caller) recent(back int) (found given, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range slices.Backward(c.given) {
		if (g.party[0] >= players-ownPlayers) == c.keyless() && back >= 0 {
			found, ok, back = g, true, back-1
		}
	}
	return found, ok
}

// act makes one request, and reports whether its outcome is known.
func (c caller) act(turn int) bool {
	roll, party, pick := c.dice.IntN(100), c.party(1+c.dice.IntN(3)), c.dice.IntN(6)
	g, seated := c.recent(pick % 2)
	switch {
	case roll < 3:
		c.l.insist(c.dice.IntN(2), c.beat(turn))
		return true
	case roll < 5:
		return c.do(action{verb: kick, party: party[:1]}, onRoom("DELETE", seatsFleet, c.name, "/players/"+c.player(party[0])))
	case roll < 10 && turn > turns-4:
		return c.do(action{verb: deleteRoom}, onRoom("DELETE", seatsFleet, c.name, ""))
	case roll < 35:
		return c.reserve(reserve, party)
	case roll < 50 || !seated:
		return c.reserve(search, party)
	}
	pick %= len(g.party)
	one := g.party[pick : pick+1]
	switch {
	case roll < 73:
		r := onRoom("POST", seatsFleet, c.name, "/admit")
		r.body = api.AdmitRequest{Ticket: g.tickets[pick].Ticket}
		return c.do(action{verb: admit, party: one, reservation: g.number}, r)
	case roll < 80:
		return c.do(action{verb: cancel, reservation: g.number}, request{method: "DELETE", path: inFleet(seatsFleet, "/reservations/"+g.id)})
	case roll < 90:
		one = party[:1]
	}
	return c.do(action{verb: free, party: one}, onRoom("DELETE", seatsFleet, c.name, "/seats/"+c.player(one[0])))
}

func (c caller) reserve(how verb, party []int) bool {
	wanted := api.ReservationRequest{Room: c.name}
	if how == search {
		wanted = api.ReservationRequest{Attributes: map[string]string{"room": c.name}}
	}
	for _, who := range party {
		wanted.Players = append(wanted.Players, c.player(who))
	}
	var team string
	if c.hasTeams {
		team = []string{"red", "blue"}[c.dice.IntN(2)]
		wanted.Team = []string{team}
	}
	c.mu.Lock()
	c.reservations++
	number := c.reservations
	c.mu.Unlock()
	return c.do(action{how, party, number, team}, reservationOf(seatsFleet, wanted))
}

// do records an operation from its first attempt to its answer, and reports whether there was one.
func (c caller) do(what action, r request) bool {
	called, front := now(), c.dice.IntN(2)
	if r.method == "POST" && !c.keyless() {
		r.idempotencyKey = fmt.Sprint(c.name, "-", c.id, "-", called)
	}
	var a answer
	var vain int
	if r.idempotencyKey != "" || what.verb == kick || what.verb == deleteRoom || what.verb == look {
		a, vain = c.l.insist(front, r)
	} else if a = c.l.s.send(front, r); a.unknown() {
		c.l.unanswered.Add(1)
	}
	returned, o := now(), c.learn(what, r, a)

	c.mu.Lock()
	defer c.mu.Unlock()
	if !o.unknown {
		c.operations = append(c.operations, porcupine.Operation{ClientId: c.id, Input: what, Call: called, Output: o, Return: returned})
		c.l.answered.Add(1)
	}
	// Only a success is kept under a key, so after a refusal an earlier attempt may still arrive.
	if o.unknown || vain > 0 && o.refusal != "" {
		c.operations = append(c.operations, porcupine.Operation{ClientId: c.id, Input: what, Call: called, Output: outcome{unknown: true}, Return: math.MaxInt64})
		return false
	}
	return true
}

func (c caller) learn(what action, r request, a answer) outcome {
	if !a.ok() {
		return outcome{unknown: a.unknown(), refusal: a.code()}
	}
	switch what.verb {
	case reserve, search:
		seats := decode[api.Reservation](a)
		if seats.Room.Name != c.name || !slices.EqualFunc(seats.Tickets, what.party, func(t api.Ticket, who int) bool { return t.Player == c.player(who) }) || seats.Team != what.team {
			return outcome{refusal: "the wrong room, team or tickets"}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.given = append(c.given, given{what.reservation, what.party, r, seats.ID, seats.Tickets})
		// With no key, a script that runs twice answers with the same tickets, and the room as it is by then.
		return outcome{taken: seats.Room.Players + seats.Room.Held, fullestTeam: fullestTeam(seats.Room), later: c.keyless()}
	case admit:
		if decode[api.Admission](a).Player != c.player(what.party[0]) {
			return outcome{refusal: "the wrong player"}
		}
	case look:
		room := decode[api.Room](a)
		o := outcome{taken: room.Players + room.Held, fullestTeam: fullestTeam(room), closing: room.Placement == api.PlacementSessionClosing}
		for _, entry := range room.Roster {
			who, _ := strconv.Atoi(strings.TrimPrefix(entry.Player, c.name+"-"))
			o.seats[who] = entry.Seat
		}
		// A roster leaves out held seats, so each player is asked for until those are found.
		for who, held := 0, 0; who < players && held < room.Held; who++ {
			found, _ := c.l.insist(who, request{method: "GET", path: "/v1/envs/dev/players/" + c.player(who)})
			if seats := decode[api.Player](found).Seats; len(seats) == 1 && seats[0].Seat == api.SeatHeld {
				o.seats[who] = api.SeatHeld
				held++
			}
		}
		return o
	}
	return outcome{}
}

func fullestTeam(room api.Room) (taken int) {
	for _, team := range room.Teams {
		taken = max(taken, team.Players+team.Held)
	}
	return taken
}
