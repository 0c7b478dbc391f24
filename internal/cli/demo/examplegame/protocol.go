package examplegame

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

// serve reads one peer's lines, on a goroutine of its own: "join TICKET [ROOM]" (without
// usher, a name in place of the ticket), "guess N", "end", "ping [WORD]" and "quit".
func (g *game) serve(p peer) {
	defer p.close()
	var s *seat
	for line, ok := p.receive(); ok; line, ok = p.receive() {
		verb, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, notNumber := strconv.Atoi(argument)
		switch {
		case verb == "ping":
			p.send(strings.TrimSpace("pong " + argument))
		case verb == "quit":
			dismiss(p, "quit")
		case verb == "join" && s == nil:
			var err error
			if s, err = g.join(p, argument); err != nil {
				p.send("refused " + refusalWord(err))
				return
			}
		case s == nil:
			p.send("error: join first")
		case verb == "guess" && notNumber == nil:
			g.guess(s, number)
		case verb == "end":
			g.end(s)
		default:
			p.send("error: say guess N, end, ping or quit")
		}
	}
	if s != nil {
		g.leave(s)
	}
}

func (g *game) join(p peer, argument string) (*seat, error) {
	ticket, room, _ := strings.Cut(argument, " ")
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	m, err := g.find(ctx, room)
	if err != nil {
		return nil, err
	}
	s := &seat{match: m, name: ticket, peer: p}
	if m.room != nil {
		// The game's lock is not held, so the match goes on while usher answers.
		admission, err := m.room.Admit(ctx, ticket)
		if err != nil {
			return nil, err
		}
		s.name = admission.Player
	} else if s.name == "" || strings.ContainsFunc(s.name, unicode.IsControl) {
		return nil, api.Code("name_invalid")
	}
	return s, g.enter(s)
}

// refusalWord is all that a player is told of an error.
func refusalWord(err error) string {
	code, ok := errors.AsType[api.Code](err)
	if !ok || code == api.ErrUnavailable || code == api.ErrUnauthorized || code == api.ErrForbidden {
		log.Printf("a ticket could not be checked: %v", err)
		code = api.ErrUnavailable
	}
	return string(code)
}
