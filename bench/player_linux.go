package main

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// visit is a player inside a new room.
type visit struct {
	conn net.Conn
	room api.Room
	ms   float64
}

// enter does what a matchmaker and a player do, and times it up to the game's welcome.
func (h *host) enter(name string, sdk bool) visit {
	began := time.Now()
	seat := must.Get(h.matchmaker.Reserve(h.ctx, hostedFleet, api.ReservationRequest{
		Players: []string{name}, Room: name, Regions: []string{hostedRegion}, Create: true,
	}))
	pass := name
	if sdk {
		pass = seat.Tickets[0].Ticket + " " + name
	}
	conn := must.Get(join(h.address(name), pass, name))
	return visit{conn, seat.Room, msSince(began)}
}

// join returns once the game has welcomed a player by name, which from a ticket it can learn only of usher.
func join(address, pass, player string) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return nil, err
	}
	deadlineErr := conn.SetDeadline(time.Now().Add(patience))
	_, sendErr := fmt.Fprintln(conn, "join", pass)
	line, err := bufio.NewReader(conn).ReadString('\n')
	if err = cmp.Or(deadlineErr, sendErr, err); err == nil && !strings.HasPrefix(line, "welcome "+player+":") {
		err = fmt.Errorf("the game at %s said %q", address, line)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// knock joins a game that was started without usher as soon as it listens, and returns the ms since it began.
func (r *rig) knock(address string, began time.Time) float64 {
	for ; ; time.Sleep(200 * time.Microsecond) {
		conn, err := join(address, "player", "player")
		if err == nil {
			defer conn.Close()
			return msSince(began)
		}
		check(r.ctx.Err())
		if time.Since(began) > patience {
			failf("the game let no player in: %w", err)
		}
	}
}
