package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	// firstInterval holds until usher names one.
	firstInterval = 5 * time.Second
	// leastGap bounds the beats of a server that changes all the time.
	leastGap  = 2 * time.Second
	firstPort = 7777
)

// Spec describes a server.
type Spec struct {
	Game                          *Game
	Instance, Region, Host, Build string
	// RoomPrefix begins the names of its rooms, and must be its own within the fleet.
	RoomPrefix string
	// Slots is how many matches it runs at once.
	Slots int
}

// Server is an external game server. When usher has heard that a match has ended, it starts another.
type Server struct {
	Spec
	// Rooms has a room for each slot.
	Rooms []*Room

	rand     *rand.Rand
	matches  int
	seq      uint64
	interval time.Duration
	lastBeat time.Time
	changed  bool
}

// NewServer starts a match in each slot. The server keeps the source for itself.
func NewServer(spec Spec, random *rand.Rand, now time.Time) *Server {
	s := &Server{Spec: spec, rand: random, interval: firstInterval, matches: 10 + random.IntN(80)}
	for slot := range spec.Slots {
		s.Rooms = append(s.Rooms, s.open(slot, now))
	}
	return s
}

func (s *Server) open(slot int, now time.Time) *Room {
	s.matches++
	r := &Room{
		Name: fmt.Sprintf("%s%02d", s.RoomPrefix, s.matches), server: s, session: fmt.Sprintf("%08x", s.rand.Uint32()),
		port: firstPort + slot, capacity: s.Game.Capacity,
		attributes: map[string]string{"mode": Pick(s.rand, s.Game.Modes), "map": Pick(s.rand, s.Game.Maps), "build": s.Build},
	}
	r.enter(lobby, now)
	return r
}

func (s *Server) connect(r *Room) api.Connect {
	return api.Connect{
		Host: s.Host, Port: r.port, Transport: s.Game.Transport,
		String: fmt.Sprintf("%s://%s:%d/%s", s.Game.Transport, s.Host, r.port, r.Name),
	}
}

// Room finds a room by its name, and is nil without one.
func (s *Server) Room(name string) *Room {
	if i := slices.IndexFunc(s.Rooms, func(r *Room) bool { return r.Name == name }); i >= 0 {
		return s.Rooms[i]
	}
	return nil
}

// Advance lets the matches run until now.
func (s *Server) Advance(now time.Time) {
	for _, r := range s.Rooms {
		r.advance(now)
	}
}

// NextBeat is when the server wants to beat: after usher's interval, or sooner with news.
func (s *Server) NextBeat() time.Time {
	if s.changed {
		return s.lastBeat.Add(min(leastGap, s.interval))
	}
	return s.lastBeat.Add(s.interval)
}

// Beat reports every room. Give the reply, if one comes, to [Server.Obey].
func (s *Server) Beat(now time.Time) api.Beat {
	s.seq++
	s.lastBeat, s.changed = now, false
	beat := api.Beat{Instance: s.Instance, Region: s.Region, Seq: s.seq, Rooms: make([]api.Report, len(s.Rooms))}
	for i, r := range s.Rooms {
		beat.Rooms[i], r.endSent = r.report(), r.Ended()
	}
	return beat
}

// Obey takes the reply to the last beat.
func (s *Server) Obey(now time.Time, reply api.BeatReply) {
	s.interval = time.Duration(reply.NextBeatMS) * time.Millisecond
	for _, command := range reply.Commands {
		if r := s.Room(command.Room); r != nil {
			r.obey(now, command)
		}
	}
	for slot, r := range s.Rooms {
		if r.endSent {
			s.Rooms[slot] = s.open(slot, now)
		}
	}
}
