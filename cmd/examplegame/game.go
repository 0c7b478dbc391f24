package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"sync"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

const highest = 100

// game plays one match after another in one room.
type game struct {
	// usher is nil when the game runs alone.
	usher *gameserver.Server
	room  gameserver.RoomOptions
	// over is closed after the last match.
	over chan struct{}

	mu sync.Mutex
	// match is nil after the last one.
	match *match
	// matchesLeft never comes down to 0 if it starts there.
	matchesLeft int
}

type match struct {
	// room is nil when the game runs alone.
	room    *gameserver.Room
	secret  int
	guesses int
	players map[string]peer
}

// result is what the matchmaker learns of a match.
type result struct {
	Winner  string `json:"winner,omitempty"`
	Stopped string `json:"stopped,omitempty"`
	Guesses int    `json:"guesses"`
}

// seat is a peer's place in a match.
type seat struct {
	match *match
	name  string
	peer  peer
}

// taken is false once the player has left, was kicked or has joined again from elsewhere.
func (s *seat) taken() bool { return s.match.players[s.name] == s.peer }

// start begins a match. Once players are served, it needs the lock.
func (g *game) start() (err error) {
	m := &match{secret: 1 + rand.N(highest), players: map[string]peer{}}
	if g.usher != nil {
		if m.room, err = g.usher.AddRoom(g.room); err != nil {
			return err
		}
	}
	g.match = m
	return nil
}

func (g *game) current() *match {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.match
}

func (g *game) enter(s *seat) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	m := s.match
	earlier := m.players[s.name]
	switch {
	case m != g.match:
		return api.ErrRoomClosed
	case earlier != nil && m.room == nil:
		return errors.New("name_taken")
	case earlier != nil:
		// The ticket proves that it is the same player.
		dismiss(earlier, "joined elsewhere")
	case len(m.players) >= g.room.Capacity:
		return api.ErrRoomFull
	}
	m.say("joined " + s.name)
	m.players[s.name] = s.peer
	if m.room != nil {
		m.room.AddPlayer(s.name)
	}
	s.peer.send(fmt.Sprintf("welcome %s: guess a number from 1 to %d", s.name, highest))
	return nil
}

func (g *game) leave(s *seat) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.taken() {
		s.match.remove(s.name)
	}
}

func (g *game) guess(s *seat, number int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !s.taken() {
		return
	}
	m := s.match
	m.guesses++
	switch {
	case number < m.secret:
		m.say(fmt.Sprintf("higher than %d, %s", number, s.name))
	case number > m.secret:
		m.say(fmt.Sprintf("lower than %d, %s", number, s.name))
	default:
		m.say(fmt.Sprintf("winner %s with %d", s.name, number))
		g.matchesLeft--
		g.finish(result{Winner: s.name}, "match over", g.matchesLeft != 0)
	}
}

func (g *game) kick(room *gameserver.Room, name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m := g.match; m != nil && m.room == room && m.players[name] != nil {
		dismiss(m.players[name], "kicked")
		m.remove(name)
	}
}

func (g *game) warn(drain api.Drain) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.match != nil && drain.ClosesInMS != nil {
		g.match.say(fmt.Sprintf("closing in %d s", *drain.ClosesInMS/1000))
	}
}

// stop breaks off the match, and starts no other.
func (g *game) stop(reason string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.match != nil {
		g.finish(result{Stopped: reason}, "closed: "+reason, false)
	}
}

// finish needs the lock.
func (g *game) finish(r result, farewell string, again bool) {
	m := g.match
	g.match = nil
	for _, p := range m.players {
		dismiss(p, farewell)
	}
	clear(m.players)
	r.Guesses = m.guesses
	log.Printf("the match ended: %+v", r)
	if m.room != nil {
		if err := m.room.End(r); err != nil {
			log.Print(err)
		}
	}
	if again {
		if err := g.start(); err != nil {
			log.Print(err)
		}
	}
	if g.match == nil {
		close(g.over)
	}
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

func dismiss(p peer, why string) {
	p.send("bye " + why)
	p.close()
}
