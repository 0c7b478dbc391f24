package studio

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

// windDown is how long a server takes to send its players off when usher closes a room.
const windDown = 3 * time.Second

// match is one room, as its server knows it.
type match struct {
	*gameserver.Room
	fleet *fleet
	flaky bool
	// closed gets usher's reason. The SDK tells of a close only once.
	closed chan string

	phase       api.Phase
	players     []string
	hasIncident bool
	// stuck is a player whom the server fails to disconnect.
	stuck string
}

// playMatches plays one match after another in a server's slot. The first is under way already:
// the further, the higher its rank in the fleet, so that every stage can be seen at any time.
func (f *fleet) playMatches(ctx context.Context, s server, slot, rank int) {
	var length time.Duration
	for _, stage := range f.stages {
		length += stage.lasts
	}
	past, players := length*time.Duration(rank)/time.Duration(f.rooms()), f.capacity-rank%(f.capacity*2/3)
	for ; ctx.Err() == nil; past, players = 0, 0 {
		m, err := f.openMatch(s, slot)
		if err != nil {
			return // the server has been closed
		}
		for range players {
			m.join(f.env.players.next(), seconds(25, 330))
		}
		m.end(m.play(ctx, past))
	}
}

func (f *fleet) openMatch(s server, slot int) (*match, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.opened++
	name, port := fmt.Sprint(s.prefix, 10+f.opened), 7777+slot
	room, err := s.AddRoom(gameserver.RoomOptions{
		Name: name, Capacity: f.capacity, Attributes: map[string]string{"mode": pick(f.modes), "map": pick(f.maps), "build": f.build},
		Connect: api.Connect{Host: s.host, Port: port, Transport: f.transport, String: fmt.Sprintf("%s://%s:%d/%s", f.transport, s.host, port, name)},
	})
	if err == nil {
		f.matches[name] = &match{Room: room, fleet: f, flaky: s.flaky, closed: make(chan string, 1)}
	}
	return f.matches[name], err
}

// withMatch does nothing for a room that has ended, or that somebody else registered.
func (f *fleet) withMatch(name string, do func(*match)) {
	f.mu.Lock()
	m := f.matches[name]
	f.mu.Unlock()
	if m != nil {
		do(m)
	}
}

// play goes through the stages that are not past, and returns the result.
func (m *match) play(ctx context.Context, past time.Duration) map[string]any {
	for _, stage := range m.fleet.stages {
		left := stage.lasts - past
		if past = max(0, -left); left <= 0 {
			continue
		}
		m.enter(stage)
		select {
		case <-time.After(left):
		case <-m.fleet.skip:
		case reason := <-m.closed:
			m.enter(m.fleet.stages[len(m.fleet.stages)-1])
			wait.For(ctx, windDown)
			return map[string]any{"players": len(m.connected()), "stopped": reason}
		case <-ctx.Done():
			return nil
		}
	}
	players := m.connected()
	result := map[string]any{"players": len(players)}
	if len(players) > 0 {
		result["winner"], result["score"] = pick(players), 100*(5+rand.N(45))
	}
	return result
}

func (m *match) enter(next stage) {
	m.locked(func() { m.phase = next.phase })
	m.SetPhase(next.phase)
	m.SetStudioState(next.studioState)
}

func (m *match) end(result map[string]any) {
	m.locked(func() {
		m.phase = api.PhaseEnded
		delete(m.fleet.matches, m.Name())
	})
	m.fleet.env.ok(m.End(result))
}

func (m *match) join(player string, stay time.Duration) {
	m.locked(func() {
		m.players = append(m.players, player)
		m.AddPlayer(player)
	})
	time.AfterFunc(stay, func() { m.leave(player) })
}

func (m *match) leave(player string) {
	m.locked(func() {
		if player != m.stuck {
			m.players = slices.DeleteFunc(m.players, func(p string) bool { return p == player })
			m.RemovePlayer(player)
		}
	})
}

func (m *match) connected() (players []string) {
	m.locked(func() { players = slices.Clone(m.players) })
	return players
}

func (m *match) isOpen() (is bool) {
	m.locked(func() { is = m.phase == api.PhaseOpen })
	return is
}

func (m *match) locked(do func()) {
	m.fleet.mu.Lock()
	defer m.fleet.mu.Unlock()
	do()
}
