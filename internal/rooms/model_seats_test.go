package rooms

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	modelHold, modelAdmit, modelDrain = 4000, 7000, 6000
	never                             = math.MaxInt64
)

// modelSeat is what usher gave a player. While the server lists them, it counts for nothing.
type modelSeat struct {
	admitted, rejoining bool
	until               int64
	ticket, reservation string // "" once redeemed
	ticketUntil         int64
}

func (r *modelRoom) seat(player string) api.Seat {
	_, removed := r.removed[player]
	switch seat := r.seats[player]; {
	case removed:
		return ""
	case slices.Contains(r.roster, player):
		return api.SeatConnected
	case seat == nil:
		return ""
	case seat.admitted:
		return api.SeatAdmitted
	}
	return api.SeatHeld
}

func (m *model) replaceRoster(r *modelRoom, players []string) {
	for _, player := range r.roster {
		seat := r.seats[player]
		switch _, removed := r.removed[player]; {
		case removed || slices.Contains(players, player):
		case seat != nil && seat.rejoining:
			seat.rejoining, seat.admitted, seat.until = false, seat.ticket == "", max(seat.until, m.now+m.reconnect)
		default:
			r.seats[player] = &modelSeat{until: m.now + m.reconnect}
		}
	}
	r.roster = players
}

// deadline returns the cause and the end of the drain that closes the room first.
func (m *model) deadline(r *modelRoom) (cause api.DrainCause, closes int64) {
	closes = never
	for _, end := range []int64{r.operator, m.drains[""], m.drains[r.region]} {
		if end != 0 {
			cause, closes = api.DrainOperator, min(closes, end)
		}
	}
	if begins := max(r.created+m.lifetime, m.lifetimeSet); m.lifetime > 0 && begins <= m.now && begins+modelDrain < closes {
		return api.DrainLifetime, begins + modelDrain
	}
	return cause, closes
}

func (m *model) drain(r *modelRoom) *api.Drain {
	switch cause, closes := m.deadline(r); {
	case cause == "":
		return nil
	case closes == never:
		return &api.Drain{Cause: cause}
	default:
		return &api.Drain{Cause: cause, ClosesInMS: new(closes - m.now)}
	}
}

func (m *model) settle(r *modelRoom) {
	for _, seat := range r.seats {
		if seat.admitted && seat.until <= m.now && !r.everCounted {
			seat.until = never
		}
	}
	maps.DeleteFunc(r.seats, func(_ string, seat *modelSeat) bool {
		return seat.until <= m.now || r.closing != "" || r.Phase == api.PhaseClosing
	})
	if room := m.show(r); room.Players+room.Held > 0 {
		r.emptyAt = 0
	} else if r.emptyAt == 0 {
		r.emptyAt = m.now
	}
	cause, closes := m.deadline(r)
	reason := map[api.DrainCause]string{api.DrainOperator: "drained", api.DrainLifetime: "lifetime"}[cause]
	if m.empty > 0 && r.emptyAt != 0 && r.emptyAt+m.empty < closes {
		closes, reason = r.emptyAt+m.empty, "empty"
	}
	if r.closing == "" && closes <= m.now {
		r.closing = reason
		clear(r.seats)
	}
}

func (m *model) player(id string) api.Player {
	player := api.Player{Player: id, Seats: []api.PlayerSeat{}, RemovedFrom: []string{}}
	for _, name := range slices.Sorted(maps.Keys(m.rooms)) {
		if _, removed := m.rooms[name].removed[id]; removed {
			player.RemovedFrom = append(player.RemovedFrom, "arena/"+name)
		} else if seat := m.rooms[name].seat(id); seat != "" {
			player.Seats = append(player.Seats, api.PlayerSeat{Room: "arena/" + name, Seat: seat})
		}
	}
	return player
}

// refusal returns why a room cannot take a party.
func (m *model) refusal(r *modelRoom, players []string) api.Code {
	if r == nil {
		return api.ErrRoomNotFound
	}
	room, needed := m.show(r), 0
	for _, player := range players {
		if _, removed := r.removed[player]; removed {
			return api.ErrRemovedFromRoom
		}
		if r.seat(player) == "" {
			needed++
		}
	}
	switch {
	case room.Placement == api.PlacementSessionClosing || needed > 0 && (room.Placement == api.PlacementDraining || room.Placement == api.PlacementSelfClosed):
		return api.ErrRoomClosed
	case m.stale(r):
		return api.ErrRoomStale
	case needed > room.Free:
		return api.ErrRoomFull
	}
	return ""
}

// choices returns the rooms of which a search must choose one.
func (m *model) choices(request api.ReservationRequest) (names []string) {
	regions := request.Regions
	if regions == nil {
		regions = []string{""}
	}
	for _, region := range regions {
		var best *api.Room
		for _, room := range m.search(api.FreeRoomsQuery{Region: region, Attributes: request.Attributes}) {
			if m.refusal(m.rooms[room.Name], request.Players) != "" {
				continue
			}
			names = append(names, room.Name)
			if room.Free >= len(request.Players) && (best == nil || request.Strategy == api.StrategySpread && room.Free > best.Free) {
				best = &room
			}
		}
		if best != nil {
			return []string{best.Name}
		}
		for _, r := range m.rooms {
			holds := slices.ContainsFunc(request.Players, func(player string) bool { return r.seat(player) == api.SeatHeld })
			if holds && m.show(r).Placement == api.PlacementFull && m.matches(r, region, request.Attributes) && m.refusal(r, request.Players) == "" {
				names = append(names, r.Name)
			}
		}
		if names != nil {
			break
		}
	}
	return names
}

func (s *machine) reserve(t *rapid.T) {
	request := api.ReservationRequest{
		Players: somePlayers(t, 1, 2), Room: pick(t, "room", "", "", "", "", "a", "b"), Attributes: pick(t, "any", nil, someAttributes(t)),
		Regions: pick(t, "regions", nil, nil, []string{"eu-2", "eu"}), Strategy: pick[api.Strategy](t, "strategy", "", "", "spread"),
	}
	choices, refusal := s.m.choices(request), api.Code("")
	if request.Room != "" {
		choices, refusal = []string{request.Room}, s.m.refusal(s.m.rooms[request.Room], request.Players)
	} else if choices == nil {
		refusal = api.ErrNoRoom
	}
	got, err := s.w.Reserve(ctx, arena, request)
	if refusal != "" {
		s.w.refused(err, refusal)
		return
	}
	if s.w.must(err); !slices.Contains(choices, got.Room.Name) {
		t.Fatalf("%+v got room %s, and not one of %v", request, got.Room.Name, choices)
	}
	r := s.m.rooms[got.Room.Name]
	before := s.m.show(r)
	for _, ticket := range got.Tickets {
		for _, other := range s.m.rooms {
			if seat := other.seats[ticket.Player]; other != r && seat != nil && (seat.rejoining && seat.ticket != "" || other.seat(ticket.Player) == api.SeatHeld) {
				delete(other.seats, ticket.Player)
			}
		}
		seat := cmp.Or(r.seats[ticket.Player], new(modelSeat))
		seat.rejoining, seat.until = r.seat(ticket.Player) == api.SeatConnected, max(seat.until, s.m.now+modelHold)
		seat.ticket, seat.reservation, seat.ticketUntil = ticket.Ticket, got.ID, s.m.now+modelHold
		r.seats[ticket.Player] = seat
	}
	if taken := got.Room.Players + got.Room.Held; taken > max(got.Room.Capacity, before.Players+before.Held) {
		t.Fatalf("a seat was given past capacity: %+v", got.Room)
	}
	s.given = append(s.given, got)
}

func (s *machine) recent(t *rapid.T) (api.Reservation, *modelRoom) {
	given := s.given[max(0, len(s.given)-pick(t, "back", 1, 1, 2, 3))]
	return given, s.m.rooms[given.Room.Name]
}

func (s *machine) admit(t *rapid.T) {
	if len(s.given) == 0 {
		return
	}
	given, r := s.recent(t)
	ticket, err := given.Tickets[0], s.w.admit(given)
	if r == nil {
		s.w.refused(err, api.ErrRoomNotFound)
		return
	}
	seat := r.seats[ticket.Player]
	if seat == nil || seat.ticket != ticket.Ticket || seat.ticketUntil <= s.m.now {
		if !slices.ContainsFunc([]error{api.ErrTicketInvalid, api.ErrTicketExpired, api.ErrTicketUsed, api.ErrRemovedFromRoom, api.ErrRoomClosed},
			func(code error) bool { return errors.Is(err, code) }) {
			t.Fatalf("a ticket with no seat behind it gave %v", err)
		}
		return
	}
	s.w.must(err)
	if seat.ticket, seat.reservation = "", ""; seat.rejoining || r.seat(ticket.Player) != api.SeatConnected {
		if seat.admitted = true; seat.until != never {
			seat.until = s.m.now + modelAdmit
		}
	}
}

func (s *machine) free(t *rapid.T) {
	if len(s.given) == 0 {
		return
	}
	given, r := s.recent(t)
	s.w.must(s.w.FreeReservation(ctx, arena, given.ID))
	if r != nil {
		maps.DeleteFunc(r.seats, func(player string, seat *modelSeat) bool {
			return seat.reservation == given.ID && r.seat(player) != api.SeatAdmitted
		})
	}
}

func (s *machine) closesIn(t *rapid.T) (*int64, int64) {
	if in := pick[int64](t, "closes in", 0, 3000, 8000); in != 0 {
		return &in, s.m.now + in
	}
	return nil, never
}

// act does one of the things that are done to a room by its name.
func (s *machine) act(t *rapid.T) {
	name, player := pick(t, "name", roomNames...), pick(t, "player", playerNames...)
	r := cmp.Or(s.m.rooms[name], &modelRoom{removed: map[string]int64{}})
	var err error
	switch pick(t, "action", "delete", "kick", "kick", "free", "free", "drain", "undrain") {
	case "delete":
		err, r.closing = s.w.DeleteRoom(ctx, arena, name), cmp.Or(r.closing, "deleted")
		if s.m.rooms[name] != nil && s.m.stale(r) {
			defer s.m.remove(r, "")
		}
	case "kick":
		err = s.w.RemovePlayer(ctx, arena, name, player)
		r.removed[player] = cmp.Or(r.removed[player], s.m.now+15_000)
		delete(r.seats, player)
	case "free":
		err = s.w.FreeSeat(ctx, arena, name, player)
		delete(r.seats, player)
	case "drain":
		var in *int64
		in, r.operator = s.closesIn(t)
		err = s.w.DrainRoom(ctx, arena, name, api.RoomDrain{ClosesInMS: in})
	case "undrain":
		err, r.operator = failure(s.w.UndrainRoom(ctx, arena, name)), 0
	}
	if s.m.rooms[name] == nil {
		s.w.refused(err, api.ErrRoomNotFound)
	} else {
		s.w.must(err)
	}
}

func (s *machine) drainFleet(t *rapid.T) {
	drain := api.FleetDrain{Region: pick(t, "region", "", "eu-2", "eu-2")}
	if pick(t, "undo", true, false) {
		s.w.must(failure(s.w.UndrainFleet(ctx, arena, drain)))
		maps.DeleteFunc(s.m.drains, func(region string, _ int64) bool { return drain.Region == "" || region == drain.Region })
		return
	}
	drain.ClosesInMS, s.m.drains[drain.Region] = s.closesIn(t)
	s.w.must(failure(s.w.DrainFleet(ctx, arena, drain)))
}
