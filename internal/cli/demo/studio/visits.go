package studio

import (
	"context"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/registry/api"
)

// visit is a party on its way into a room: first held, then admitted.
type visit struct {
	sim.Party
	fleet    string
	room     *sim.Room
	tickets  []api.Ticket
	admitted bool
	// due is the time of its next step.
	due time.Time
}

// reserve is the matchmaker's part.
func (s *site) reserve(ctx context.Context, f *fleet, now time.Time) {
	party := s.crowd.Party(f.habits)
	seats, err := s.matchmaker.Reserve(ctx, f.game.Fleet, api.ReservationRequest{
		Players: party.Players, Regions: []string{sim.Pick(s.rand, f.regions).name},
		Strategy: sim.Pick(s.rand, []api.Strategy{api.StrategyPack, api.StrategySpread, api.StrategySpread}),
	})
	if !s.ok(err) || party.NoShow {
		return
	}
	if room := f.find(seats.Room); room != nil {
		s.visits = append(s.visits, &visit{Party: party, fleet: f.game.Fleet, room: room, tickets: seats.Tickets, due: now.Add(party.Travel)})
	}
}

func (s *site) moveVisits(ctx context.Context, now time.Time) {
	s.visits = slices.DeleteFunc(s.visits, func(v *visit) (over bool) {
		switch {
		case now.Before(v.due):
			return false
		case v.admitted:
			for _, t := range v.tickets {
				v.room.Join(t.Player, now.Add(v.Stay))
			}
			return true
		}
		v.tickets = slices.DeleteFunc(v.tickets, func(t api.Ticket) (refused bool) {
			_, err := s.servers.Admit(ctx, v.fleet, v.room.Name, t.Ticket)
			return !s.ok(err)
		})
		v.admitted, v.due = true, now.Add(v.Loading)
		return false
	})
}
