//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
)

// player is a client of the example game.
type player struct {
	t     *testing.T
	conn  net.Conn
	lines *bufio.Scanner
}

// join connects, and expects an answer that begins as wanted.
func join(t *testing.T, transport, address, ticket, want string) *player {
	t.Helper()
	conn, err := net.Dial(transport, address)
	must.Do(t, err)
	t.Cleanup(func() { conn.Close() })
	p := &player{t, conn, bufio.NewScanner(conn)}
	fmt.Fprintln(conn, "join", ticket)
	if line := p.await("welcome", "refused"); !strings.HasPrefix(line, want) {
		t.Fatalf("got %q, want %q", line, want)
	}
	return p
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

// win finds the number, and returns how many guesses that took.
func (p *player) win() int {
	p.t.Helper()
	for low, high, guesses := 1, 100, 1; low <= high; guesses++ {
		middle := (low + high) / 2
		fmt.Fprintln(p.conn, "guess", middle)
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
