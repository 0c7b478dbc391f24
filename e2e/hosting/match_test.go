//go:build linux

package hosting

import (
	"fmt"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPartyPlaysInItsNearestRegionAndTheResultArrives(t *testing.T) {
	s := newStudio(t)
	s.startAgent("--region", "east")
	west := s.startAgent("--region", "west")
	s.deploy(api.DeploymentRequest{Command: game()})

	measured, err := s.admin.Latencies(s.ctx)
	must.Do(t, err)
	if len(measured) != 2 || measured["east"] <= 0 || measured["west"] <= 0 {
		t.Fatalf("the latencies are %v", measured)
	}
	// Both regions are on this machine, so it is the second player who decides.
	far := map[string]float64{"east": measured["east"] + measured["west"] + 50, "west": measured["west"]}
	seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{
		Players: []string{"ann", "bob"}, Latencies: map[string]map[string]float64{"ann": measured, "bob": far}, Create: true,
	})
	must.Do(t, err)
	room := s.connect(seats.Room.Name)
	if p := s.process(room.Instance); room.Region != "west" || p.Machine != west.id {
		t.Fatalf("the room is in %s, on %s", room.Region, show(p))
	}

	ann, bob := s.join(room, seats.Tickets[0].Ticket), s.join(room, seats.Tickets[1].Ticket)
	s.awaitRoom(room.Name, "both players", func(r api.Room) bool { return r.Players == 2 && r.Held == 0 })
	guesses := ann.win()
	bob.await("bye match over")

	want := fmt.Sprintf(`{"winner":"ann","guesses":%d}`, guesses)
	if e := s.awaitRemoval(room.Name); e.Reason != "ended" || string(e.Result) != want {
		t.Errorf("the event is %s, want the result %s", show(e), want)
	}
	s.awaitStop(room.Instance, api.StopEmpty)
}
