package studio

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/usher-rooms/usher/internal/cli/demo/studio/sim"
	"github.com/usher-rooms/usher/registry/api"
)

// site runs the external servers of one environment. One goroutine makes all its calls.
type site struct {
	staff
	rand      *rand.Rand
	crowd     *sim.Crowd
	ok        func(error) bool
	opened    time.Time
	fleets    []*fleet
	visits    []*visit
	incidents []*incident
}

type fleet struct {
	fleetPlan
	servers []*sim.Server
}

func (s *site) open(ctx context.Context, plan plan, now time.Time) error {
	s.opened = now
	for _, p := range plan.fleets {
		if !reflect.ValueOf(p.settings).IsZero() {
			if _, err := s.pipeline.UpdateFleet(ctx, p.game.Fleet, p.settings); err != nil {
				return err
			}
		}
		f := &fleet{fleetPlan: p}
		s.fleets = append(s.fleets, f)
		for i := range p.regions {
			server := s.boot(p, i, now)
			f.servers = append(f.servers, server)
			if err := s.beat(ctx, server, now); err != nil {
				return err
			}
		}
	}
	if plan.operator != "" {
		s.incidents = incidents()
	}
	return nil
}

// boot makes a fleet's nth server, with players in matches that are under way.
func (s *site) boot(p fleetPlan, n int, now time.Time) *sim.Server {
	region := p.regions[n]
	server := sim.NewServer(sim.Spec{
		Game: p.game, Build: p.build, Region: region.name, Slots: p.slots,
		Instance:   fmt.Sprintf("%s-%s-%04x", p.game.Fleet, region.city, s.rand.IntN(1<<16)),
		Host:       fmt.Sprintf("%s.%d", region.network, 10+s.rand.IntN(240)),
		RoomPrefix: fmt.Sprintf("%s-%c", region.city, 'a'+n),
	}, sim.Fork(s.rand), now)
	for slot, room := range server.Rooms {
		for range min(room.Capacity(), room.Capacity()/3+s.rand.IntN(room.Capacity())) {
			room.Join(s.crowd.Player(), now.Add(p.habits.Stay.Draw(s.rand)-p.habits.Stay.Least*3/4))
		}
		// Spread evenly, the fleet's matches are in every stage at any time.
		room.Skip(now, float64(slot*len(p.regions)+n)/(float64(p.slots*len(p.regions))-0.4))
	}
	return server
}

func (s *site) step(ctx context.Context, now time.Time) {
	s.moveVisits(ctx, now)
	s.keepIncidents(ctx, now)
	for _, f := range s.fleets {
		if s.rand.Float64() < f.parties*tick.Seconds() {
			s.reserve(ctx, f, now)
		}
		for _, server := range f.servers {
			server.Advance(now)
			if silent := f.isFlaky(server) && s.inOutage(now); !silent && !now.Before(server.NextBeat()) {
				s.ok(s.beat(ctx, server, now))
			}
		}
	}
}

func (s *site) beat(ctx context.Context, server *sim.Server, now time.Time) error {
	reply, err := s.servers.Beat(ctx, server.Game.Fleet, server.Beat(now))
	if err != nil {
		return err
	}
	for _, refused := range reply.Errors {
		s.ok(refused.Code.Errorf("room %s: %s", refused.Room, refused.Message))
	}
	server.Obey(now, reply)
	return nil
}

func (f *fleet) isFlaky(server *sim.Server) bool {
	return f.flaky && server == f.servers[len(f.servers)-1]
}

// inOutage is true for longer than a room stays fresh, and not for so long that its fleet removes it.
func (s *site) inOutage(now time.Time) bool {
	const down, up = 150 * time.Second, 20 * time.Second
	return now.Sub(s.opened)%(down+up) < down
}

// find returns the simulated room behind one of usher's. It is nil for a room that somebody else registered.
func (f *fleet) find(room api.Room) *sim.Room {
	for _, server := range f.servers {
		if server.Instance == room.Instance {
			return server.Room(room.Name)
		}
	}
	return nil
}
