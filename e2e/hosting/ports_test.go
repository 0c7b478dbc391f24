//go:build linux

package hosting

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPortThatWasFreedLongestAgoIsGivenOut(t *testing.T) {
	s := newStudio(t)
	var low int
	_, err := fmt.Sscanf(harness.ClaimPorts(s.t), "%d-", &low)
	must.Do(t, err)
	a := s.startAgent("--ports", fmt.Sprint(low, "-", low+2))
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), Transport: api.TransportUDP})
	first, second := s.open("first"), s.open("second")
	old := s.join(second, "ann")
	for _, room := range []api.Room{second, first} {
		must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, room.Name))
		s.awaitStop(room.Instance, api.StopEmpty)
	}
	old.await("bye")

	third := s.open("third")
	old.say("ping")
	if old.lines.Scan() || !errors.Is(old.lines.Err(), syscall.ECONNREFUSED) {
		t.Errorf("a packet of the old flow got %q, %v", old.lines.Text(), old.lines.Err())
	}
	a.restart()
	got := []int{third.Connect.Port, s.open("fourth").Connect.Port, s.open("fifth").Connect.Port}
	if want := []int{low + 2, second.Connect.Port, first.Connect.Port}; !slices.Equal(got, want) {
		t.Errorf("the ports are %v, want %v", got, want)
	}
}
