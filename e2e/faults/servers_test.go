//go:build linux

package faults

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// steadyFleet has the rooms of servers that do nothing but beat.
	steadyFleet  = "steady"
	beatInterval = 250 * time.Millisecond
	// window is how long a steady or hosted room may be silent.
	window = 5 * time.Second
)

// servers beat with the key from the keys file, and turn to the other front end when one fails.
type servers struct {
	*crew
	s *studio
	// taken counts each server's beats that usher took.
	taken [5]atomic.Int64
}

func steadyServer(n int) string { return fmt.Sprint("server-", n) }

func steadyRooms(server int) (rooms []api.Report) {
	for i := range 20 {
		name := fmt.Sprint("steady-", server, "-", i)
		rooms = append(rooms, api.Report{Name: name, Session: "one", Capacity: 4, Players: []string{"in-" + name}})
	}
	return rooms
}

func (s *studio) startServers() *servers {
	s.t.Helper()
	s.setWindows(steadyFleet, window)
	all := &servers{crew: s.newCrew(), s: s}
	for i := range all.taken {
		all.repeat(beatInterval, func(int) { all.beat(i) })
	}
	all.awaitBeats()
	return all
}

// startRooms starts the steady servers, and a match on an agent that calls the address.
func (s *studio) startRooms(address string) (*servers, *match, agent) {
	s.t.Helper()
	s.setWindows(hostedFleet, window)
	a := s.startAgent(address)
	s.deployGame(api.CrashDestroy)
	m := s.startMatch("match")
	return s.startServers(), m, a
}

func (all *servers) beat(server int) {
	a, _ := all.s.insist(server, beatOf(steadyFleet, steadyServer(server), steadyRooms(server)...))
	if reply := decode[api.BeatReply](a); !a.ok() || len(reply.Errors)+len(reply.Commands) > 0 {
		all.s.t.Errorf("a steady server was told %s", a)
	}
	all.taken[server].Add(1)
}

// awaitBeats returns once usher has taken a beat of each server that was sent after the call.
func (all *servers) awaitBeats() {
	all.s.t.Helper()
	for i := range all.taken {
		before := all.taken[i].Load()
		testenv.Eventually(all.s.t, "a beat to be taken", func() bool { return all.taken[i].Load() >= before+2 })
	}
}

// wantRooms fails unless every room is there, fresh and with its player.
func (all *servers) wantRooms() {
	all.s.t.Helper()
	for i := range all.taken {
		for _, sent := range steadyRooms(i) {
			room := decode[api.Room](all.s.succeed(i, onRoom("GET", steadyFleet, sent.Name, "")))
			if room.Heartbeat != api.HeartbeatFresh || !slices.Contains(room.Roster, api.RosterEntry{Player: sent.Players[0], Seat: api.SeatConnected}) {
				all.s.t.Fatalf("room %s is %s", sent.Name, show(room))
			}
		}
	}
}

// wantNone fails if a fleet's rooms were made, and then one of these things happened.
func (s *studio) wantNone(fleet string, types ...api.EventType) {
	s.t.Helper()
	events := s.events(fleet)
	if len(events) == 0 {
		s.t.Fatalf("fleet %s has no events at all", fleet)
	}
	if i := slices.IndexFunc(events, func(e api.Event) bool { return slices.Contains(types, e.Type) }); i >= 0 {
		s.t.Errorf("this must not happen: %s", show(events[i]))
	}
}
