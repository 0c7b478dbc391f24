package gameserver

import (
	"context"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

// Connection is one socket of a player.
type Connection struct {
	api.Admission
	room *Room
}

// Join is [Room.Admit] and [Room.AddPlayer] for one socket. The player is listed until all of theirs have left,
// so the end of an old socket does not take the seat of a player who has connected again.
func (r *Room) Join(ctx context.Context, ticket string) (*Connection, error) {
	admission, err := r.Admit(ctx, ticket)
	if err != nil {
		return nil, err
	}
	c, joined := &Connection{admission, r}, false
	r.change(func() bool {
		joined, r.connections[c.Player] = true, append(r.connections[c.Player], c)
		if c.Team != "" {
			r.teams[c.Player] = c.Team // an old socket may have left since Admit
		}
		return r.list(c.Player)
	})
	if !joined {
		return nil, api.ErrRoomClosed.Errorf("room %q has ended", r.name)
	}
	return c, nil
}

// Leave says that the socket has closed. It may be called again.
func (c *Connection) Leave() {
	r := c.room
	r.change(func() bool {
		at := slices.Index(r.connections[c.Player], c)
		if at < 0 {
			return false
		}
		r.connections[c.Player] = slices.Delete(r.connections[c.Player], at, at+1)
		return len(r.connections[c.Player]) == 0 && r.unlist(c.Player)
	})
}
