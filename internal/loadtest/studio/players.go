package studio

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// sendParties is the matchmaker's part. Small parties are the most common, and one in twenty never uses its tickets.
func (f *fleet) sendParties(ctx context.Context) {
	for wait.For(ctx, f.partyEvery) {
		party := make([]string, 1+min(rand.N(f.largestParty), rand.N(f.largestParty)))
		for i := range party {
			party[i] = f.env.players.next()
		}
		seats, err := f.env.matchmaker.Reserve(ctx, f.name, api.ReservationRequest{
			Players: party, Regions: []string{pick(f.regions).name},
			Strategy: pick([]api.Strategy{api.StrategyPack, api.StrategySpread, api.StrategySpread}),
		})
		if f.env.ok(err) && rand.N(20) > 0 {
			f.env.tasks.Go(func() { f.withMatch(seats.Room.Name, func(m *match) { m.receive(ctx, seats.Tickets) }) })
		}
	}
}

// receive lets a party in. Its seats are held while it travels, admitted while it loads, and then connected.
func (m *match) receive(ctx context.Context, tickets []api.Ticket) {
	wait.For(ctx, seconds(2, 8))
	tickets = slices.DeleteFunc(tickets, func(t api.Ticket) (refused bool) {
		_, err := m.Admit(ctx, t.Ticket)
		return !m.fleet.env.ok(err)
	})
	wait.For(ctx, seconds(3, 9))
	stay := seconds(90, 400)
	for _, t := range tickets {
		m.join(t.Player, stay)
	}
}

// playerIDs makes up ids, no two of which are the same.
type playerIDs struct{ made atomic.Int64 }

// The lists' lengths have no common factor, so each pair of words comes once in a round.
var (
	firstWords = []string{
		"Amber", "Brisk", "Cosmic", "Dusty", "Ember", "Frost", "Gilded", "Hollow", "Iron", "Jade", "Keen", "Lunar",
		"Misty", "Neon", "Onyx", "Pixel", "Quiet", "Rusty", "Solar", "Turbo", "Umber", "Velvet", "Wild", "Zesty",
	}
	lastWords = []string{
		"Badger", "Comet", "Drake", "Falcon", "Gecko", "Heron", "Jackal", "Koala", "Lynx", "Moth", "Nomad", "Otter",
		"Panda", "Quokka", "Raven", "Sprout", "Tiger", "Viper", "Walrus", "Wizard", "Yak", "Noodle", "Pilot",
	}
)

func (p *playerIDs) next() string {
	n := int(p.made.Add(1))
	round := n / (len(firstWords) * len(lastWords))
	return fmt.Sprint(firstWords[n%len(firstWords)], lastWords[n%len(lastWords)], 100*round+rand.N(100))
}

// seconds draws a duration between two numbers of them.
func seconds(least, most int) time.Duration {
	return time.Duration(1000*least+rand.N(1000*(most-least))) * time.Millisecond
}

func pick[T any](from []T) T { return from[rand.N(len(from))] }
