package studio

import (
	"context"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// incident is something unusual that befalls a match. It gets one of the players, and returns when it has passed.
type incident func(ctx context.Context, m *match, player string)

// repeat has an incident befall one match after another.
func (f *fleet) repeat(ctx context.Context, befall incident) {
	for wait.For(ctx, time.Second) {
		if m, player := f.claimBusyMatch(); m != nil {
			befall(ctx, m, player)
			m.locked(func() { m.hasIncident = false })
		}
	}
}

// claimBusyMatch picks one that has no other incident, if there is one.
func (f *fleet) claimBusyMatch() (_ *match, player string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.matches {
		if m.phase == api.PhaseOpen && len(m.players) >= 6 && !m.flaky && !m.hasIncident {
			m.hasIncident = true
			return m, pick(m.players)
		}
	}
	return nil, ""
}

func drainForPatch(ctx context.Context, m *match, _ string) {
	if e := m.fleet.env; e.ok(e.operator.DrainRoom(ctx, m.fleet.name, m.Name(), api.RoomDrain{})) {
		waitWhile(ctx, m.isOpen)
	}
}

func removeCheater(ctx context.Context, m *match, player string) {
	if e := m.fleet.env; e.ok(e.operator.RemovePlayer(ctx, m.fleet.name, m.Name(), player)) {
		waitWhile(ctx, m.isOpen)
	}
}

// ignoreKick makes a roster mismatch: the server goes on listing a removed player.
func ignoreKick(ctx context.Context, m *match, player string) {
	m.locked(func() { m.stuck = player })
	removeCheater(ctx, m, player)
	m.locked(func() { m.stuck = "" })
	m.leave(player)
}

// shedLoad puts a room over its capacity, until enough players have left.
func shedLoad(ctx context.Context, m *match, _ string) {
	seats := len(m.connected()) - 2
	m.SetCapacity(seats)
	waitWhile(ctx, func() bool { return m.isOpen() && len(m.connected()) > seats })
	m.SetCapacity(m.fleet.capacity)
}

func waitWhile(ctx context.Context, holds func() bool) {
	for holds() && ctx.Err() == nil {
		wait.For(ctx, time.Second)
	}
}
