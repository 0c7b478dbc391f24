package agones

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
	"github.com/usher-rooms/usher/registry/api"
)

func allocated() *Server {
	s := New(Config{}, State{})
	locked(s, s.ready)(nil)
	s.Place(api.HostedRoom{Name: "first", Session: "s1", Capacity: 4})
	return s
}

func wantPhase(t *testing.T, s *Server, phase api.Phase) {
	t.Helper()
	if reports, _, _ := s.reports(); len(reports) != 1 || reports[0].Phase != phase {
		t.Fatalf("it reports %+v, want the phase %q", reports, phase)
	}
}

func TestReadyEndsAMatchUnlessItHasJustBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := allocated()
		time.Sleep(9 * time.Second)
		locked(s, s.ready)(nil)
		wantPhase(t, s, "")
		time.Sleep(time.Second)
		locked(s, s.ready)(nil)
		wantPhase(t, s, api.PhaseEnded)
		// The rooms file may still have it.
		if s.Place(api.HostedRoom{Name: "first", Session: "s1"}); s.state.Stage != Ready {
			t.Errorf("it is %s", s.state.Stage)
		}
	})
}

func TestReservationIsEndedByItsOwnTimerAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := allocated()
		locked(s, s.reserve)(&pb.Seconds{Seconds: 20})
		locked(s, s.reserve)(&pb.Seconds{Seconds: 60})
		time.Sleep(59 * time.Second)
		wantPhase(t, s, api.PhaseSelfClosed)
		time.Sleep(2 * time.Second)
		wantPhase(t, s, "")
	})
}

func TestHealthIsMissedOnlyByAServerThatHasSentIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := allocated()
		time.Sleep(time.Hour)
		wantPhase(t, s, "")
		s.ping()
		time.Sleep(15 * time.Second)
		wantPhase(t, s, "")
		time.Sleep(time.Second)
		wantPhase(t, s, api.PhaseSelfClosed)
		s.ping()
		wantPhase(t, s, "")
	})
}

func TestCallThatChangesNothingMakesNoEvent(t *testing.T) {
	s := allocated()
	locked(s, s.setLabel)(&pb.Pair{Key: "mode", Value: "ctf"})
	before := s.revision
	if locked(s, s.setLabel)(&pb.Pair{Key: "mode", Value: "ctf"}); s.revision != before {
		t.Error("a server that sets a label on each event would never rest")
	}
}

func TestLowerCapacityCutsAListButEvictsNoPlayer(t *testing.T) {
	s := allocated()
	for name, want := range map[string]string{"maps": "[a]", playersList: "[a b]"} {
		s.addValue(&pb.ListValue{Name: name, Value: "a"})
		s.addValue(&pb.ListValue{Name: name, Value: "b"})
		if list, err := s.updateList(&pb.ListUpdate{List: &pb.List{Name: name, Capacity: 1}}); err != nil || fmt.Sprint(list.Values) != want {
			t.Errorf("%s is %v (%v), want %s", name, list, err, want)
		}
	}
}

func TestLabelThatTheServerSetsLeavesNoOldValueInView(t *testing.T) {
	s := allocated()
	s.Place(api.HostedRoom{Name: "first", Session: "s1", Attributes: map[string]string{"mode": "ctf", "map": "docks"}})
	locked(s, s.setLabel)(&pb.Pair{Key: "mode", Value: "dm"})
	if got := fmt.Sprint(s.labels()); got != "map[agones.dev/fleet: agones.dev/sdk-mode:dm map:docks]" {
		t.Errorf("the labels are %s", got)
	}
}
