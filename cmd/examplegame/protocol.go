package main

import (
	"context"
	"errors"
	"log"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/usher-rooms/usher/registry/api"
)

// serve reads one peer's lines, on a goroutine of its own: "join TICKET" (alone: "join NAME"),
// "guess N", "ping" and "quit".
func (g *game) serve(p peer) {
	defer p.close()
	var s *seat
	for line, ok := p.receive(); ok; line, ok = p.receive() {
		verb, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, notNumber := strconv.Atoi(argument)
		switch {
		case verb == "ping":
			p.send("pong")
		case verb == "quit":
			dismiss(p, "quit")
		case verb == "join" && s == nil:
			var err error
			if s, err = g.join(p, argument); err != nil {
				p.send("refused " + err.Error())
				return
			}
		case s == nil:
			p.send("error: join first")
		case verb == "guess" && notNumber == nil:
			g.guess(s, number)
		default:
			p.send("error: say guess N, ping or quit")
		}
	}
	if s != nil {
		g.leave(s)
	}
}

// join returns a seat, or an error of one word for the player.
func (g *game) join(p peer, argument string) (*seat, error) {
	s := &seat{match: g.current(), name: argument, peer: p}
	switch {
	case s.match == nil:
		return nil, api.ErrRoomClosed
	case s.match.room != nil:
		// The game's lock is not held, so the match goes on while usher answers.
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		admission, err := s.match.room.Admit(ctx, argument)
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			return nil, refusal.Code
		} else if err != nil {
			log.Printf("a ticket could not be checked: %v", err)
			return nil, api.ErrUnavailable
		}
		s.name = admission.Player
	case argument == "" || strings.ContainsFunc(argument, unicode.IsControl):
		return nil, errors.New("name_invalid")
	}
	return s, g.enter(s)
}
