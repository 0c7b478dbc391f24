package gameserver

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/usher-rooms/usher/registry/api"
)

// Without a URL, the Server stands in for usher: it makes the rooms that are asked for, and lets anyone in.

const (
	localName     = "local"
	localCapacity = 16
	mostLocal     = 100
)

func (s *Server) alone() bool { return s.client == nil }

// localConfig is the config of the rooms that are made here.
func localConfig() (json.RawMessage, error) {
	text := os.Getenv("USHER_ROOM_CONFIG")
	if text == "" {
		return nil, nil
	}
	if !json.Valid([]byte(text)) {
		return nil, errors.New(`USHER_ROOM_CONFIG is not JSON; write it like {"map": "docks"}`)
	}
	return json.RawMessage(text), nil
}

// openLocal returns nil when no more rooms can be made. It needs the lock.
func (s *Server) openLocal(name string) *Room {
	if s.closed || len(s.rooms) >= mostLocal {
		return nil
	}
	return s.open(RoomOptions{Name: cmp.Or(name, localName), Capacity: localCapacity}, rand.Text()[:16], s.localConfig)
}

// admitLocal takes the ticket for the player's name.
func (r *Room) admitLocal(player string) (api.Admission, error) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if player == "" || strings.ContainsFunc(player, unicode.IsControl) {
		return api.Admission{}, api.ErrTicketInvalid.Errorf("without usher, a ticket is the player's name, and %q is none", player)
	}
	if _, listed := r.players[player]; !listed && len(r.players) >= r.options.Capacity {
		return api.Admission{}, api.ErrRoomFull.Errorf("room %q is full", r.name)
	}
	return api.Admission{Player: player, Config: slices.Clone(r.config)}, nil
}
