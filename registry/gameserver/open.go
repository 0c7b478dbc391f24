package gameserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/usher-rooms/usher/registry/api"
)

// AddRoom begins a match, under a new session. The name is free again once the room has ended.
// A server that is [Server.Hosted] cannot add rooms.
func (s *Server) AddRoom(options RoomOptions) (*Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errors.New("gameserver: the server is closed")
	case s.Hosted():
		return nil, errors.New("gameserver: usher hosts this process and makes its rooms; take them from Options.OnOpen")
	case options.Name == "":
		return nil, errors.New("gameserver: RoomOptions.Name is required")
	case s.rooms[options.Name] != nil:
		return nil, fmt.Errorf("gameserver: room %q has not ended; call its End first", options.Name)
	}
	if err := options.completeTeams(); err != nil {
		return nil, err
	}
	return s.open(options, rand.Text()[:16], s.localConfig), nil
}

// Room returns the room that a player asks for, or with "" the oldest. It finds a hosted room
// however early the player comes. Without usher, it makes a room that is missing. Otherwise a
// missing room is [api.ErrRoomNotFound].
//
// It waits until [Options.OnOpen] has returned for the room, so do not call it from a callback,
// or with a lock that a callback takes.
func (s *Server) Room(ctx context.Context, name string) (*Room, error) {
	if s.Hosted() {
		// Also when the name is known, since it may stand for a new session by now.
		s.readRoomsFile()
	}
	s.mu.Lock()
	room := s.rooms[name]
	if name == "" {
		room = s.oldest()
	}
	if room == nil && s.alone() {
		room = s.openLocal(name)
	}
	s.mu.Unlock()
	if room == nil {
		return nil, api.ErrRoomNotFound.Errorf("this server has no room %q", name)
	}
	select {
	case <-room.opened:
		return room, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("gameserver: OnOpen has not returned for room %q: %w", room.name, ctx.Err())
	}
}

// oldest passes over the rooms that are on their way out. It needs the lock.
func (s *Server) oldest() (found *Room) {
	for _, room := range s.rooms {
		leaving := room.saved != nil || room.wasListed && !s.hosting.listed[room.match()]
		if !leaving && (found == nil || room.number < found.number) {
			found = room
		}
	}
	return found
}

// open makes a room under a name that is free. It needs the lock.
func (s *Server) open(options RoomOptions, session string, config json.RawMessage) *Room {
	options.Attributes = maps.Clone(options.Attributes)
	options.Connect = cmp.Or(options.Connect, s.options.Connect)
	s.roomsMade++
	room := &Room{
		server: s, name: options.Name, session: session, config: config, number: s.roomsMade,
		answered: make(chan struct{}), opened: make(chan struct{}),
		options: options, phase: api.PhaseOpen, players: map[string]bool{}, teams: map[string]string{}, connections: map[string][]*Connection{},
	}
	if s.Hosted() || s.alone() {
		room.markAnswered() // no beat need tell usher of this session
	}
	s.rooms[room.name] = room
	if callback := s.options.OnOpen; callback != nil {
		s.callbacks.add(func() {
			defer close(room.opened)
			callback(room)
		})
	} else {
		close(room.opened)
	}
	s.wake()
	return room
}
