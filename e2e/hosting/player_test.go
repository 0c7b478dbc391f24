//go:build linux

package hosting

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// player is a client of the example game.
type player struct {
	t     *testing.T
	conn  net.Conn
	lines *bufio.Scanner
}

// dial connects to a room by its transport, and says nothing yet.
func (s *studio) dial(room api.Room) *player {
	s.t.Helper()
	conn, err := net.Dial(room.Connect.Transport, net.JoinHostPort(room.Connect.Host, strconv.Itoa(room.Connect.Port)))
	must.Do(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return &player{s.t, conn, bufio.NewScanner(conn)}
}

// join enters a room with a ticket, or with a name where the SDK is off.
func (s *studio) join(room api.Room, ticket string) *player {
	s.t.Helper()
	p := s.dial(room)
	p.say("join", ticket, room.Name)
	if line := p.await("welcome", "refused"); !strings.HasPrefix(line, "welcome") {
		s.t.Fatalf("joining %s: %s", room.Name, line)
	}
	return p
}

func (p *player) say(words ...any) {
	p.t.Helper()
	_, err := fmt.Fprintln(p.conn, words...)
	must.Do(p.t, err)
}

// await returns the next line that begins in one of these ways.
func (p *player) await(prefixes ...string) string {
	p.t.Helper()
	p.conn.SetReadDeadline(time.Now().Add(time.Minute))
	for p.lines.Scan() {
		for _, prefix := range prefixes {
			if strings.HasPrefix(p.lines.Text(), prefix) {
				return p.lines.Text()
			}
		}
	}
	p.t.Fatalf("waited in vain for %q: %v", prefixes, p.lines.Err())
	return ""
}

// ping fails unless the server still talks to this player.
func (p *player) ping() {
	p.t.Helper()
	p.say("ping")
	p.await("pong")
}

// win finds the number, and returns how many guesses that took.
func (p *player) win() int {
	p.t.Helper()
	for low, high, guesses := 1, 100, 1; low <= high; guesses++ {
		middle := (low + high) / 2
		p.say("guess", middle)
		switch strings.Fields(p.await("higher", "lower", "winner"))[0] {
		case "higher":
			low = middle + 1
		case "lower":
			high = middle - 1
		default:
			return guesses
		}
	}
	p.t.Fatal("the hints fit no number")
	return 0
}
