package gameserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

// RoomOptions describes a new room. usher checks the values, and a refusal goes to [Options.OnError].
type RoomOptions struct {
	// Name is required, and unique in the fleet.
	Name     string
	Capacity int
	// Private rooms are reserved only by name.
	Private     bool
	StudioState string
	Attributes  map[string]string
	// Connect takes the place of [Options.Connect].
	Connect api.Connect
}

// Room is one match. Once it has ended, changes to it do nothing.
type Room struct {
	server        *Server
	name, session string
	// answered is closed when usher has answered the first report, or the room has ended.
	answered chan struct{}

	options RoomOptions
	// phase is the game's own choice.
	phase api.Phase
	// players is true for one whose kick the game has been told of.
	players map[string]bool
	ended   bool
	orders  orders
	// refusal is why usher did not take the last report, and nil if it did.
	refusal *api.Error
	// cached is the room's report, and nil after a change.
	cached *report
}

// AddRoom begins a match, under a new session. The name is free again once the room has ended.
func (s *Server) AddRoom(options RoomOptions) (*Room, error) {
	options.Attributes = maps.Clone(options.Attributes)
	options.Connect = cmp.Or(options.Connect, s.options.Connect)
	room := &Room{
		server: s, name: options.Name, session: rand.Text()[:16], answered: make(chan struct{}),
		options: options, phase: api.PhaseOpen, players: map[string]bool{},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errors.New("gameserver: the server is closed")
	case room.name == "":
		return nil, errors.New("gameserver: RoomOptions.Name is required")
	case s.rooms[room.name] != nil:
		return nil, fmt.Errorf("gameserver: room %q has not ended; call its End first", room.name)
	}
	s.rooms[room.name] = room
	s.wake()
	return room, nil
}

// Name returns the room's name.
func (r *Room) Name() string { return r.name }

// Session returns what tells this match from others of the same name, as its events carry it.
func (r *Room) Session() string { return r.session }

// AddPlayer lists a player as connected.
func (r *Room) AddPlayer(player string) {
	r.change(func() bool {
		_, listed := r.players[player]
		if !listed {
			r.players[player] = false
		}
		return !listed
	})
}

// RemovePlayer stops listing a player.
func (r *Room) RemovePlayer(player string) {
	r.change(func() bool {
		_, listed := r.players[player]
		delete(r.players, player)
		return listed
	})
}

// SetCapacity changes the number of seats. Lowering it evicts nobody.
func (r *Room) SetCapacity(seats int) { set(r, &r.options.Capacity, seats) }

// SetPrivate hides the room from searches, or shows it again.
func (r *Room) SetPrivate(private bool) { set(r, &r.options.Private, private) }

// SetStudioState changes the game's own word for the room.
func (r *Room) SetStudioState(state string) { set(r, &r.options.StudioState, state) }

// SetAttributes replaces the room's attributes with a copy of these.
func (r *Room) SetAttributes(attributes map[string]string) {
	r.change(func() bool {
		if maps.Equal(r.options.Attributes, attributes) {
			return false
		}
		r.options.Attributes = maps.Clone(attributes)
		return true
	})
}

// SetPhase says whether the game wants new players: only an open room is offered.
// [api.PhaseEnded] is [Room.End] with no result.
func (r *Room) SetPhase(phase api.Phase) {
	if phase == api.PhaseEnded {
		_ = r.End(nil) // only a result can be at fault
		return
	}
	set(r, &r.phase, cmp.Or(phase, api.PhaseOpen))
}

// Admit redeems a ticket and returns whose it was. It waits for usher, so call it
// away from the game loop; then call [Room.AddPlayer]. A refusal wraps an
// [api.Code], such as [api.ErrTicketUsed].
func (r *Room) Admit(ctx context.Context, ticket string) (api.Admission, error) {
	s := r.server
	// Until usher has taken this session, the name may stand for an earlier match or for
	// another server's, whose tickets it would accept.
	select {
	case <-r.answered:
	case <-ctx.Done():
		return api.Admission{}, fmt.Errorf("usher has not heard of room %q yet: %w", r.name, ctx.Err())
	}
	s.mu.Lock()
	ended, refusal := r.ended, r.refusal
	s.mu.Unlock()
	switch {
	case ended:
		return api.Admission{}, api.ErrRoomClosed.Errorf("room %q has ended", r.name)
	case refusal != nil:
		return api.Admission{}, refusal
	}
	return s.client.Admit(ctx, s.options.Fleet, r.name, ticket)
}

// End ends the match. A result other than nil goes out as JSON in the room's last
// event, after an outage too. If the result cannot be sent, the room ends without
// it and the error says why.
func (r *Room) End(result any) error {
	encoded, err := encodeResult(result)
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.end(encoded)
	if err != nil {
		return fmt.Errorf("gameserver: room %q ended without its result: %w", r.name, err)
	}
	return nil
}

func set[T comparable](r *Room, field *T, value T) {
	r.change(func() bool {
		old := *field
		*field = value
		return old != value
	})
}

// change applies an edit that reports whether it made a difference, so that a game may
// set the same value on every tick at no cost in beats.
func (r *Room) change(edit func() bool) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if !r.ended && edit() {
		r.touch()
	}
}

// The methods below need the server's lock.

func (r *Room) touch() {
	r.cached = nil
	r.server.wake()
}

func (r *Room) markAnswered() {
	select {
	case <-r.answered:
	default:
		close(r.answered)
	}
}

func (r *Room) end(result json.RawMessage) {
	if r.ended {
		return
	}
	s := r.server
	r.ended = true
	r.markAnswered()
	delete(s.rooms, r.name)
	last := &report{Report: api.Report{Name: r.name, Session: r.session, Phase: api.PhaseEnded, Result: result}}
	if err := s.ends.add(last); err != nil {
		s.tell(err)
	}
	s.wake()
}

func (r *Room) report() *report {
	if r.cached == nil {
		// Sorted, because usher knows an unchanged report by its bytes. Never nil, so that every
		// report lists the players and send_roster is answered before it is asked.
		players := slices.AppendSeq(make([]string, 0, len(r.players)), maps.Keys(r.players))
		slices.Sort(players)
		r.cached = &report{room: r, Report: api.Report{
			Name: r.name, Session: r.session, Capacity: r.options.Capacity, Players: players, Phase: r.reportedPhase(),
			Private: r.options.Private, StudioState: r.options.StudioState, Attributes: r.options.Attributes, Connect: r.options.Connect,
		}}
	}
	return r.cached
}
