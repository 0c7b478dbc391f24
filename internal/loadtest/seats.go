package loadtest

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
)

// matchmakers reserve a seat for one new player at a time, and check each that they are given.
type matchmakers struct {
	*servers
	holds holds
	// offeredSilent has the seats that were given in a room whose window had passed.
	offeredSilent faults
	given         atomic.Int64
}

// startMatchmakers starts none for a run with no reservations.
func startMatchmakers(ctx context.Context, s *servers) *matchmakers {
	m := &matchmakers{servers: s, holds: holds{seats: s.freeSeats(), rooms: map[int]*heldRoom{}}}
	if s.Reservations == 0 {
		return m
	}
	heads, op := s.env.heads("/reservations", api.RoleMatchmaker), s.meter.Operation("reserve")
	// Each room that beats throughout is asked after in turn, so no region or mode is asked for more than it has.
	order := spread(s.farm.RoomsOf(s.fewestServers()))
	plan := pace.Plan{Slots: s.Reservations, Period: time.Second, Item: func(n int) (int, bool) { return n, true }}
	s.startLane(ctx, plan, op, min(s.Connections, s.Reservations), func(conn *wire.Conn) func(pace.Job) {
		var body []byte
		var got seat
		return func(job pace.Job) {
			like, asked := int(order[job.Item%len(order)]), pace.Now()
			body = s.farm.AppendReservation(body[:0], job.Item, like)
			reply, err := conn.Do(heads[s.farm.Fleet(s.farm.Server(like))], body)
			if err == nil {
				err = m.take(reply, &got, like, asked)
			}
			op.Record(job, string(wire.CodeOf(err)))
		}
	})
	return m
}

// seat is the part of a reservation that is checked.
type seat struct {
	Room struct {
		Name string `json:"name"`
	} `json:"room"`
	Tickets []api.Ticket `json:"tickets"`
}

func (m *matchmakers) take(reply []byte, got *seat, like int, asked pace.Time) error {
	got.Room.Name, got.Tickets = "", got.Tickets[:0]
	if json.Unmarshal(reply, got) != nil || len(got.Tickets) != 1 {
		return wire.ErrBadReply.Errorf("the answer to a reservation does not have one ticket")
	}
	room, match, ok := m.farm.Parse(got.Room.Name)
	if !ok || !m.farm.Alike(room, like) {
		return api.Code("wrong_room").Errorf("room %s is not one that was asked for", got.Room.Name)
	}
	m.given.Add(1)
	// usher's clock may run a little fast, and counts whole milliseconds.
	window, doubt := m.staleWindow(), m.staleWindow()/100+2*time.Millisecond
	if err := m.holds.add(room, match, got.Tickets[0].Ticket, asked+window-doubt); err != nil {
		m.resold.add("room %s: %v", got.Room.Name, err)
	}
	if m.silentSince(m.farm.Server(room), asked-window-doubt) {
		m.offeredSilent.add("a seat was given in room %s after its window", got.Room.Name)
	}
	return nil
}

// silentSince reports whether usher has surely had no beat of a server after a time.
func (s *servers) silentSince(server int, since pace.Time) bool {
	state := &s.state[server]
	return state.sent.Load() == state.taken.Load() && pace.Time(state.takenAt.Load()) < since
}

// redeemTwice sees that a ticket lets in one player.
func (m *matchmakers) redeemTwice(ctx context.Context) {
	got, err := m.env.admin.Reserve(ctx, fleetName(0), api.ReservationRequest{Players: []string{"redeemer"}, Strategy: api.StrategySpread})
	if err != nil || len(got.Tickets) != 1 {
		return // the reservations have counted such failures
	}
	name := got.Room.Name
	_, first := m.env.admin.Admit(ctx, fleetName(0), name, got.Tickets[0].Ticket)
	if _, second := m.env.admin.Admit(ctx, fleetName(0), name, got.Tickets[0].Ticket); first == nil && second == nil {
		m.resold.add("room %s admitted the same ticket twice", name)
	}
}

func (m *matchmakers) checks(ctx context.Context) []result.Check {
	if m.Reservations == 0 {
		return nil
	}
	if ctx.Err() == nil {
		m.redeemTwice(ctx)
	}
	check := m.resold.check(checkSeats, fmt.Sprintf("%d seats were given, none past its room's capacity, and no ticket twice", m.given.Load()))
	if m.given.Load() == 0 {
		if ctx.Err() != nil {
			return nil
		}
		check.Passed, check.Detail = false, "no seat was given, so nothing was checked"
	}
	return []result.Check{check}
}
