package examplegame

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

const highest = 100

// match is one race. The game's lock guards it.
type match struct {
	// room is nil with the SDK off.
	room     *gameserver.Room
	name     string
	capacity int
	secret   int
	guesses  int
	players  map[string]peer
}

// result is what the matchmaker learns of a match.
type result struct {
	Winner  string `json:"winner,omitempty"`
	EndedBy string `json:"ended_by,omitempty"`
	Stopped string `json:"stopped,omitempty"`
	Guesses int    `json:"guesses"`
}

// seat is a peer's place in a match.
type seat struct {
	match *match
	name  string
	peer  peer
}

func newMatch(room *gameserver.Room, name string, capacity int) *match {
	return &match{room: room, name: name, capacity: capacity, secret: 1 + rand.N(highest), players: map[string]peer{}}
}

func (g *game) enter(s *seat) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	m := s.match
	earlier := m.players[s.name]
	switch {
	case g.matches[m.room] != m:
		return api.ErrRoomClosed
	case earlier != nil && m.room == nil:
		return api.Code("name_taken")
	case earlier != nil:
		// The ticket proves that it is the same player.
		dismiss(earlier, "joined elsewhere")
	case len(m.players) >= m.capacity:
		return api.ErrRoomFull
	}
	m.say("joined " + s.name)
	m.players[s.name] = s.peer
	if m.room != nil {
		m.room.AddPlayer(s.name)
	}
	log.Printf("%q joined room %q", s.name, m.name)
	s.peer.send(fmt.Sprintf("welcome %s: guess a number from 1 to %d", s.name, highest))
	return nil
}

// move acts for a player, unless they have left, were kicked or have joined again from elsewhere.
func (g *game) move(s *seat, act func(*match)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.match.players[s.name] == s.peer {
		act(s.match)
	}
}

func (g *game) leave(s *seat) { g.move(s, func(m *match) { m.remove(s.name) }) }

func (g *game) end(s *seat) { g.move(s, func(m *match) { g.conclude(m, result{EndedBy: s.name}) }) }

func (g *game) guess(s *seat, number int) {
	g.move(s, func(m *match) {
		m.guesses++
		switch {
		case number < m.secret:
			m.say(fmt.Sprintf("higher than %d, %s", number, s.name))
		case number > m.secret:
			m.say(fmt.Sprintf("lower than %d, %s", number, s.name))
		default:
			m.say(fmt.Sprintf("winner %s with %d", s.name, number))
			g.conclude(m, result{Winner: s.name})
		}
	})
}

func (m *match) remove(name string) {
	delete(m.players, name)
	if m.room != nil {
		m.room.RemovePlayer(name)
	}
	m.say("left " + name)
}

func (m *match) say(line string) {
	for _, p := range m.players {
		p.send(line)
	}
}

func (m *match) dismissAll(why string) {
	for _, p := range m.players {
		dismiss(p, why)
	}
	clear(m.players)
}

func dismiss(p peer, why string) {
	p.send("bye " + why)
	p.close()
}
