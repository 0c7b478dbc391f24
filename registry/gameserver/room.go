package gameserver

import (
	"cmp"
	"encoding/json"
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
	// Teams make Capacity the sum of the playing ones. Their Players are not read.
	Teams map[string]api.Team
	// Private rooms are reserved only by name.
	Private     bool
	StudioState string
	Attributes  map[string]string
	// Connect takes the place of [Options.Connect].
	Connect api.Connect
}

// Room is one match. Once it has ended or been suspended, changes to it do nothing.
type Room struct {
	server        *Server
	name, session string
	// number orders the server's rooms by age.
	number uint64
	// opened is closed when OnOpen has returned.
	opened chan struct{}
	// answered is closed when usher has answered the first report, or the room has ended.
	answered chan struct{}

	options RoomOptions
	config  json.RawMessage
	// phase is the game's own choice.
	phase api.Phase
	// players is true for one whose kick the game has been told of.
	players map[string]bool
	// connections are those that came through Join.
	connections map[string][]*Connection
	// teams has the team of each player who was admitted to one, or put on one.
	teams  map[string]string
	ended  bool
	orders orders
	// wasListed is set once the rooms file has had the room.
	wasListed bool
	// given is a hosted room as usher last told of it.
	given api.HostedRoom
	// saved is made when a suspend begins, and closed when the game has saved.
	saved chan struct{}
	// refusal is why usher did not take the last report, and nil if it did.
	refusal *api.Error
	// cached is the room's report, and nil after a change.
	cached *report
}

// Name returns the room's name.
func (r *Room) Name() string { return r.name }

// Session returns what tells this match from others of the same name, as its events carry it.
func (r *Room) Session() string { return r.session }

// Config returns a hosted room's JSON as it is now, or nil: a matchmaker may replace it during
// the match. Without usher, it is USHER_ROOM_CONFIG.
func (r *Room) Config() json.RawMessage {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return slices.Clone(r.config)
}

// Capacity returns the number of seats.
func (r *Room) Capacity() int {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.options.Capacity
}

// Attributes returns a copy of the room's attributes.
func (r *Room) Attributes() map[string]string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return maps.Clone(r.options.Attributes)
}

// AddPlayer lists a player as connected.
func (r *Room) AddPlayer(player string) { r.change(func() bool { return r.list(player) }) }

// RemovePlayer stops listing a player, whatever connections they have.
func (r *Room) RemovePlayer(player string) { r.change(func() bool { return r.unlist(player) }) }

// SetCapacity changes the number of seats. Lowering it evicts nobody. In a room with teams, use [Room.SetTeams].
func (r *Room) SetCapacity(seats int) {
	r.change(func() bool {
		differs := len(r.options.Teams) == 0 && r.options.Capacity != seats
		if differs {
			r.options.Capacity = seats
		}
		return differs
	})
}

// SetPrivate hides the room from searches, or shows it again.
func (r *Room) SetPrivate(private bool) { set(r, &r.options.Private, private) }

// SetStudioState changes the game's own word for the room.
func (r *Room) SetStudioState(state string) { set(r, &r.options.StudioState, state) }

// SetAttributes replaces the room's attributes with a copy of these. A hosted room
// keeps those it was made with, unless these give them another value.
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

func (r *Room) hasEnded() bool {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.ended
}

// The methods below need the server's lock.

func (r *Room) list(player string) (isNew bool) {
	_, listed := r.players[player]
	if !listed {
		r.players[player] = false
	}
	return !listed
}

func (r *Room) unlist(player string) (wasListed bool) {
	_, wasListed = r.players[player]
	delete(r.players, player)
	delete(r.teams, player)
	delete(r.connections, player)
	return wasListed
}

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
	r.finish(api.Report{Phase: api.PhaseEnded, Result: result})
}

// finish lets go of the room, and queues its last report.
func (r *Room) finish(last api.Report) {
	if r.ended {
		return
	}
	s := r.server
	r.ended = true
	r.markAnswered()
	s.forget(r)
	if s.alone() {
		return
	}
	last.Name, last.Session = r.name, r.session
	if err := s.ends.add(&report{Report: last}); err != nil {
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
			Teams: r.reportedTeams(players),
		}}
	}
	return r.cached
}
