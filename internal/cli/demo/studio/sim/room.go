package sim

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

type stage uint8

const (
	lobby stage = iota
	playing
	results
	ended
)

// Room is one match, as its server knows it.
type Room struct {
	Name string

	server     *Server
	session    string
	port       int
	attributes map[string]string
	capacity   int
	miscount   int
	players    []player
	stage      stage
	stageEnds  time.Time
	draining   bool
	// closedFor is the reason of usher's close, if there was one.
	closedFor string
	result    json.RawMessage
	// endSent is set once a beat has carried the end.
	endSent bool
}

type player struct {
	id     string
	leaves time.Time
}

// Live reports whether the match has yet to come to its results.
func (r *Room) Live() bool { return r.stage < results }

// Ended reports whether the server is done with the room.
func (r *Room) Ended() bool { return r.stage == ended }

// Joinable reports whether the server wants new players in the room.
func (r *Room) Joinable() bool { return r.phase() == api.PhaseOpen }

// Capacity counts the seats.
func (r *Room) Capacity() int { return r.capacity }

// Players lists who is connected, in the order of their coming.
func (r *Room) Players() []string {
	ids := make([]string, len(r.players))
	for i, p := range r.players {
		ids[i] = p.id
	}
	return ids
}

// Join connects a player until they leave, unless the match is over.
func (r *Room) Join(id string, leaves time.Time) {
	if r.Live() {
		r.drop(func(p player) bool { return p.id == id })
		r.players = append(r.players, player{id, leaves})
		r.server.changed = true
	}
}

// SetCapacity changes the number of seats, and evicts nobody.
func (r *Room) SetCapacity(seats int) { r.capacity, r.server.changed = seats, true }

// Miscount gives the server a fault: it counts this many players more than it lists.
func (r *Room) Miscount(by int) { r.miscount, r.server.changed = by, true }

// Skip moves a new match on by a share of its length, from 0 to 1, as if it had begun earlier.
func (r *Room) Skip(now time.Time, share float64) {
	g := r.server.Game
	lengths := []time.Duration{g.Lobby.Lasts.Most, g.Play.Lasts.Most, g.Results.Lasts.Most}
	past := time.Duration(share * float64(lengths[lobby]+lengths[playing]+lengths[results]))
	for r.stage = lobby; r.stage < results && past >= lengths[r.stage]; r.stage++ {
		past -= lengths[r.stage]
	}
	r.stageEnds = now.Add(lengths[r.stage] - past)
}

func (r *Room) drop(gone func(player) bool) {
	before := len(r.players)
	r.players = slices.DeleteFunc(r.players, gone)
	r.server.changed = r.server.changed || len(r.players) < before
}

func (r *Room) advance(now time.Time) {
	r.drop(func(p player) bool { return !now.Before(p.leaves) })
	for r.stage < ended && !now.Before(r.stageEnds) {
		r.enter(r.stage+1, r.stageEnds)
	}
}

func (r *Room) enter(next stage, at time.Time) {
	r.stage, r.server.changed = next, true
	r.stageEnds = at.Add(r.rules().Lasts.Draw(r.server.rand))
	if next == ended {
		r.result, r.players = r.outcome(r.server.rand), nil
	}
}

func (r *Room) rules() Stage {
	g := r.server.Game
	return [...]Stage{lobby: g.Lobby, playing: g.Play, results: g.Results, ended: {}}[r.stage]
}

func (r *Room) outcome(random *rand.Rand) json.RawMessage {
	result := map[string]any{"players": len(r.players)}
	if r.closedFor != "" {
		result["stopped"] = r.closedFor
	} else if len(r.players) > 0 {
		result["winner"], result["score"] = Pick(random, r.players).id, 100*(5+random.IntN(45))
	}
	encoded, _ := json.Marshal(result) // strings and numbers cannot fail
	return encoded
}

// windDown is how long a server takes to send its players off when usher closes a room.
const windDown = 3 * time.Second

func (r *Room) obey(now time.Time, command api.Command) {
	switch command.Do {
	case api.DoClose:
		if r.closedFor == "" && r.stage != ended {
			r.closedFor = command.Reason
			r.stage, r.stageEnds, r.server.changed = results, now.Add(windDown), true
		}
	case api.DoKick:
		r.drop(func(p player) bool { return p.id == command.Player })
	case api.DoDrain, api.DoUndrain:
		before := r.phase()
		r.draining = command.Do == api.DoDrain
		r.server.changed = r.server.changed || r.phase() != before
	}
}

func (r *Room) phase() api.Phase {
	switch {
	case r.stage == ended:
		return api.PhaseEnded
	case r.stage == results:
		return api.PhaseClosing
	case r.draining:
		return api.PhaseDraining
	case r.stage == playing && r.server.Game.Locks:
		return api.PhaseSelfClosed
	}
	return api.PhaseOpen
}

func (r *Room) report() api.Report {
	report := api.Report{
		Name: r.Name, Session: r.session, Capacity: r.capacity, Players: r.Players(), Phase: r.phase(),
		StudioState: r.rules().StudioState, Attributes: r.attributes, Connect: r.server.connect(r), Result: r.result,
	}
	if r.miscount != 0 {
		report.PlayerCount = new(len(r.players) + r.miscount)
	}
	return report
}
