package cli

import (
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestEmptyFlagOrVariableWidensNothing(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu", api.Report{Name: "m", Capacity: 8})
	for _, blank := range []string{"", " "} {
		for _, line := range []string{"fleets drain arena --instance", "keys create k --role admin --only-env", "keys create k --role admin --in-file", "rooms --env"} {
			_, stderr := s.exits(exitUsage, line, blank)
			s.has(stderr, "empty")
		}
	}
	for variable, line := range map[string]string{"USHER_DRAIN_INSTANCE": "fleets drain arena", "USHER_ENV": "fleets drain arena", "USHER_ONLY_ENV": "keys create k --role admin"} {
		t.Setenv(variable, "")
		_, stderr := s.exits(exitUsage, line)
		s.has(stderr, variable+" is empty")
	}
	if keys := must.Get(s.api.Keys(s.Context())); len(keys) > 1 || s.room("m").Placement != api.PlacementOpen {
		t.Errorf("the keys are %v, and the room is %s", keys, s.room("m").Placement)
	}
}

func TestDrainOfNoRoomAndUndoOfNoDrainSaySo(t *testing.T) {
	s := realShell(t)
	s.beat("arena", "eu-west", api.Report{Name: "m", Capacity: 8})
	_, stderr := s.exits(0, "fleets drain arena --region EU-West")
	s.has(stderr, "No room matches")
	s.has(s.ok("fleets drain arena --region eu-west"), "matching now: 1")
	s.has(s.ok("fleets drain arena --region us --undo"), "Nothing was undone")
}
