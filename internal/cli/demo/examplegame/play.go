package examplegame

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"
	"unicode"
)

// patience is how long the client waits for an answer. It is more than a server waits for usher.
const patience = 15 * time.Second

// play joins a match, and prints what the server says until it says goodbye.
func play(ctx context.Context, c config) error {
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, c.usher.Connect.Transport, c.play)
	if err != nil {
		return fmt.Errorf("--play: %w", err)
	}
	defer conn.Close()
	// Over UDP, nothing else tells the server that the player has gone.
	context.AfterFunc(ctx, func() {
		ask(conn, "quit")
		_ = conn.Close()
	})
	_ = conn.SetReadDeadline(time.Now().Add(patience)) // if it fails, so does the read
	ask(conn, strings.TrimSpace("join "+c.join+" "+c.room))

	lines := bufio.NewScanner(conn)
	for joined := false; lines.Scan(); {
		line := strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return unicode.ReplacementChar
			}
			return r
		}, lines.Text())
		_ = conn.SetReadDeadline(time.Now().Add(patience)) // if it fails, so does the read
		verb, _, _ := strings.Cut(line, " ")
		if verb == "refused" {
			return fmt.Errorf("%s %s", c.play, line)
		}
		if line != "pong alive" {
			fmt.Println(line)
		}
		if verb == "bye" {
			return nil
		}
		if verb == "welcome" && !joined {
			joined = true
			go sendInput(conn)
			go keepAlive(conn)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("no answer from %s over %s: %w", c.play, c.usher.Connect.Transport, cmp.Or(lines.Err(), io.EOF))
}

// ask sends a line. A failure shows in the next read.
func ask(conn net.Conn, line string) { _, _ = fmt.Fprintln(conn, line) }

func sendInput(conn net.Conn) {
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		ask(conn, input.Text())
	}
	ask(conn, "quit")
}

// keepAlive keeps the seat of a player who is thinking, and shows that the server is still there.
func keepAlive(conn net.Conn) {
	for range time.Tick(time.Second) {
		ask(conn, "ping alive")
	}
}
