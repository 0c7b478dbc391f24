//go:build linux

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/usher-rooms/usher/registry/api"
)

// check is for when the faults are over. It asks what is left of the room, which adds to its history,
// and judges the whole. complaint is "" when all is well.
func (h *history) check() (c counts, complaint string) {
	auditor := caller{h, callers, rand.New(rand.NewPCG(seed, 0))}
	auditor.do(action{verb: look}, onRoom("GET", seatsFleet, h.name, ""))
	seen := h.operations[len(h.operations)-1].Output.(outcome)
	for who := range players {
		if h.did(kick, who, true) {
			auditor.reserve(reserve, []int{who})
			if refusal := h.operations[len(h.operations)-1].Output.(outcome).refusal; refusal != api.ErrRemovedFromRoom && !seen.closing {
				c.lost++
			}
		}
	}
	c.lost += h.lostSeats(seen)
	c.soldTwice = h.soldTwice()
	if i := slices.IndexFunc(h.given, func(g given) bool { return g.request.idempotencyKey != "" }); i >= 0 {
		again, _ := h.l.insist(i, h.given[i].request)
		if seats := decode[api.Reservation](again); seats.ID != h.given[i].id || !slices.Equal(seats.Tickets, h.given[i].tickets) {
			c.doneTwice++
		}
	}

	for _, op := range h.operations {
		if !op.Output.(outcome).unknown {
			c.operations++
		}
	}
	switch porcupine.CheckOperationsTimeout(model, h.operations, patience) {
	case porcupine.Illegal:
		c.rejected++
	case porcupine.Unknown:
		h.l.s.t.Errorf("porcupine ran out of time on %s", h)
	}
	if c.rejected+c.lost+c.soldTwice+c.doneTwice > 0 {
		complaint = fmt.Sprintf("%+v in %s", c, h)
	}
	return c, complaint
}

// did reports whether something was tried on a player or on the whole room; or, with surely, was done.
func (h *history) did(what verb, who int, surely bool) bool {
	return slices.ContainsFunc(h.operations, func(op porcupine.Operation) bool {
		a := op.Input.(action)
		return a.verb == what && (a.party == nil || a.party[0] == who) && (!surely || op.Output.(outcome).refusal == "" && !op.Output.(outcome).unknown)
	})
}

// The model rejects what these two count, and more. They give the figures, by a second and plainer way.

// lostSeats counts an answered delete that is undone, and answered seats that are gone though nobody ended them since.
func (h *history) lostSeats(seen outcome) (lost int) {
	if h.did(deleteRoom, 0, true) && !seen.closing {
		lost++
	}
	for _, op := range h.operations {
		made, o := op.Input.(action), op.Output.(outcome)
		if made.verb != reserve && made.verb != search || o.refusal != "" || o.unknown {
			continue
		}
		for _, who := range made.party {
			if seen.seats[who] == "" && !slices.ContainsFunc(h.operations, func(later porcupine.Operation) bool {
				a := later.Input.(action)
				return later.Return >= op.Call && (a.verb == deleteRoom || a.verb == cancel || (a.verb == free || a.verb == kick) && a.party[0] == who)
			}) {
				lost++
			}
		}
	}
	return lost
}

// soldTwice counts the answers that showed a room or a team past its capacity, and the tickets that let in a second time.
func (h *history) soldTwice() (n int) {
	redeemed := map[[2]int]bool{}
	for _, op := range h.operations {
		a, o := op.Input.(action), op.Output.(outcome)
		if o.taken > capacity || o.fullestTeam > teamSeats {
			n++
		}
		if a.verb == admit && o.refusal == "" && !o.unknown {
			ticket := [2]int{a.reservation, a.party[0]}
			if redeemed[ticket] {
				n++
			}
			redeemed[ticket] = true
		}
	}
	return n
}

func (h *history) String() string {
	lines := []string{"room " + h.name}
	for _, op := range slices.SortedFunc(slices.Values(h.operations), func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) }) {
		lines = append(lines, fmt.Sprintf("%.4f to %.4f s, caller %d: %s",
			time.Duration(op.Call).Seconds(), time.Duration(op.Return).Seconds(), op.ClientId, model.DescribeOperation(op.Input, op.Output)))
	}
	return strings.Join(lines, "\n")
}
