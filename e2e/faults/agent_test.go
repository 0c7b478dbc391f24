//go:build linux

package faults

import (
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestMatchesOutlastCutOffAgentAndEachRoomHasOneProcess(t *testing.T) {
	parallel(t)
	s := newStudio(t, testenv.Standalone(t).URL())
	link := newProxy(t, s.fronts[0].address)
	s.setWindows(hostedFleet, window)
	cut := s.startAgent(link.Listen)
	s.deployGame(api.CrashSuspend)
	stays, moves := s.startMatch("stays"), s.startMatch("moves")
	other := s.startAgent(s.fronts[1].address)
	l := s.startLoad()

	link.swallow("upstream")
	link.swallow("downstream")
	for _, m := range []*match{stays, moves} {
		s.awaitRoom(m.room.Name, "given up", func(r api.Room) bool { return r.Status == api.StatusSuspended })
		m.goesOn()
	}
	// One room is asked for meanwhile, and so runs twice until the machine returns.
	connection, err := s.admin.Connection(s.ctx, hostedFleet, "moves", patience)
	if err != nil || connection.Status != api.StatusActive || len(cut.games("moves")) != 1 || len(other.games("moves")) != 1 {
		t.Fatalf("the room did not start on the other machine: %s, %v", show(connection), err)
	}
	moved := s.join("moves", "newcomer")
	moves.goesOn()
	link.heal()

	stays.isKnown()
	testenv.Eventually(t, "the outdated copy to end", func() bool { return len(cut.games("moves")) == 0 })
	time.Sleep(4 * beatInterval) // for what must not follow
	stays.isKnown()
	moved.isKnown()
	if len(cut.games("")) != 1 || len(cut.games("stays")) != 1 || len(other.games("")) != 1 {
		t.Errorf("the machine that returned runs %v, and the other %v", cut.games(""), other.games(""))
	}
	testenv.Eventually(t, "usher to count two rooms in two processes", func() bool {
		fleet, _ := s.admin.Fleet(s.ctx, hostedFleet)
		return fleet.Rooms == 2 && fleet.Processes == 2
	})
	l.holds("an agent cut off")
}
