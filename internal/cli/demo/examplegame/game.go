package examplegame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"sync"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

// game plays a match in each room that usher gives it. Where usher does not host it,
// it plays one match after another in a room of its own.
type game struct {
	// over is closed after the last match.
	over chan struct{}

	mu sync.Mutex
	// usher is nil with the SDK off, and so is the room of the one match.
	usher   *gameserver.Server
	hosted  bool
	own     gameserver.RoomOptions
	matches map[*gameserver.Room]*match
	// matchesLeft never comes down to 0 if it starts there.
	matchesLeft int
	stopped     bool
}

func newGame(c config) (g *game, err error) {
	g = &game{
		own:     gameserver.RoomOptions{Name: cmp.Or(c.room, fmt.Sprint("guess-", c.usher.Connect.Port)), Capacity: cmp.Or(c.capacity, 8)},
		matches: map[*gameserver.Room]*match{}, matchesLeft: c.matches, over: make(chan struct{}),
	}
	if c.usher.Key == "" && os.Getenv("USHER_KEY") == "" && cmp.Or(c.usher.URL, os.Getenv("USHER_URL")) != "" && !c.noSDK {
		return nil, errors.New("usher's URL is set, but no key: set --key or USHER_KEY, or use --no-sdk")
	}
	g.mu.Lock() // a callback may come before New returns
	defer g.mu.Unlock()
	if c.noSDK {
		g.own.Capacity = cmp.Or(c.capacity, math.MaxInt)
		return g, g.startOwn()
	}
	c.usher.OnOpen, c.usher.OnSuspend, c.usher.OnClose = g.onOpen, g.onSuspend, g.onClose
	c.usher.OnKick, c.usher.OnDrain = g.onKick, g.onDrain
	if g.usher, err = gameserver.New(c.usher); err != nil {
		return nil, err
	}
	if g.hosted = g.usher.Hosted(); g.hosted {
		return g, nil
	}
	return g, g.startOwn()
}

// find returns the match that a player asks for. Only a hosted game has more than one.
func (g *game) find(ctx context.Context, name string) (*match, error) {
	var wanted *gameserver.Room
	if g.hosted {
		var err error
		if wanted, err = g.usher.Room(ctx, name); err != nil {
			return nil, err
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for room, m := range g.matches {
		if room == wanted || !g.hosted {
			return m, nil
		}
	}
	return nil, api.ErrRoomClosed
}

func (g *game) onOpen(room *gameserver.Room) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hosted && !g.stopped {
		g.matches[room] = newMatch(room, room.Name(), room.Capacity())
		log.Printf("room %q opened with config %q", room.Name(), room.Config())
	}
}

// with acts on a room's match, unless that is over.
func (g *game) with(room *gameserver.Room, act func(*match)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m := g.matches[room]; m != nil {
		act(m)
	}
}

// onSuspend is where a real game saves its world, under the room's name and off this machine.
func (g *game) onSuspend(room *gameserver.Room) {
	g.with(room, func(m *match) {
		delete(g.matches, room)
		m.dismissAll("suspended")
		log.Printf("room %q is suspended", m.name)
	})
}

func (g *game) onClose(room *gameserver.Room, reason string) {
	g.with(room, func(m *match) {
		g.finish(m, result{Stopped: reason}, "closed: "+reason)
		if !g.hosted {
			g.stop()
		}
	})
}

func (g *game) onKick(room *gameserver.Room, name string) {
	g.with(room, func(m *match) {
		if p := m.players[name]; p != nil {
			dismiss(p, "kicked")
			m.remove(name)
		}
	})
}

func (g *game) onDrain(room *gameserver.Room, drain api.Drain) {
	if drain.ClosesInMS != nil {
		g.with(room, func(m *match) { m.say(fmt.Sprintf("closing in %d s", *drain.ClosesInMS/1000)) })
	}
}

func (g *game) shutDown() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stop()
}

// The methods below need the lock.

func (g *game) startOwn() (err error) {
	var room *gameserver.Room
	if g.usher != nil {
		if room, err = g.usher.AddRoom(g.own); err != nil {
			return err
		}
	}
	g.matches[room] = newMatch(room, g.own.Name, g.own.Capacity)
	return nil
}

// conclude ends a match that its players have decided.
func (g *game) conclude(m *match, r result) {
	g.finish(m, r, "match over")
	if g.matchesLeft--; g.matchesLeft == 0 {
		g.stop()
	} else if !g.hosted {
		if err := g.startOwn(); err != nil {
			log.Print(err)
			g.stop()
		}
	}
}

// stop breaks off every match, and starts no other.
func (g *game) stop() {
	for _, m := range g.matches {
		g.finish(m, result{Stopped: "shutdown"}, "closed: shutdown")
	}
	if !g.stopped {
		g.stopped = true
		close(g.over)
	}
}

func (g *game) finish(m *match, r result, farewell string) {
	delete(g.matches, m.room)
	m.dismissAll(farewell)
	r.Guesses = m.guesses
	log.Printf("the match in room %q ended: %+v", m.name, r)
	if m.room != nil {
		if err := m.room.End(r); err != nil {
			log.Print(err)
		}
	}
}
