package sim

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

var start = time.Unix(1e9, 0)

func newServer(seed uint64) *Server {
	game := &Game{
		Fleet: "race", Capacity: 4, Modes: []string{"a", "b"}, Maps: []string{"c", "d"}, Locks: true,
		Lobby: Stage{"grid", Seconds(10, 20)}, Play: Stage{"racing", Seconds(30, 60)}, Results: Stage{"podium", Seconds(5, 9)},
	}
	return NewServer(Spec{Game: game, Slots: 1}, rand.New(rand.NewPCG(seed, 0)), start)
}

// exchange beats at a second, takes these commands for the room, and returns what it reported.
func exchange(s *Server, second int, commands ...api.Command) api.Report {
	now := start.Add(time.Duration(second) * time.Second)
	s.Advance(now)
	report := s.Beat(now).Rooms[0]
	for i := range commands {
		commands[i].Room = report.Name
	}
	s.Obey(now, api.BeatReply{NextBeatMS: 5000, Commands: commands})
	return report
}

func TestSeedDecidesTheRun(t *testing.T) {
	run := func(seed uint64) (reports []api.Report) {
		s := newServer(seed)
		for second := range 500 {
			reports = append(reports, exchange(s, second))
		}
		return reports
	}
	if !reflect.DeepEqual(run(1), run(1)) || reflect.DeepEqual(run(1), run(2)) {
		t.Error("one seed must give one run, and another seed another")
	}
}

func TestMatchEndsWithAWinnerAndIsReplaced(t *testing.T) {
	s := newServer(1)
	first := s.Rooms[0]
	first.Join("ada", start.Add(time.Hour))
	first.Join("bob", start.Add(time.Second))
	var phases []api.Phase
	var last api.Report
	for second := 0; s.Rooms[0] == first && second < 100; second++ {
		last = exchange(s, second)
		phases = append(phases, last.Phase)
	}
	var result struct{ Winner string }
	json.Unmarshal(last.Result, &result)
	want := []api.Phase{api.PhaseOpen, api.PhaseSelfClosed, api.PhaseClosing, api.PhaseEnded}
	if phases = slices.Compact(phases); !slices.Equal(phases, want) || result.Winner != "ada" {
		t.Errorf("it went through %v to %s", phases, last.Result)
	}
	if next := s.Rooms[0]; next.Name == first.Name || next.session == first.session {
		t.Errorf("the next match is %+v", next)
	}
}

func TestEndIsRepeatedUntilUsherAnswers(t *testing.T) {
	s := newServer(1)
	s.Advance(start.Add(time.Hour))
	s.Beat(start.Add(time.Hour))
	if report := exchange(s, 3605); report.Phase != api.PhaseEnded {
		t.Errorf("after a lost beat it reported %+v", report)
	}
}

func TestServerObeysEachCommand(t *testing.T) {
	s := newServer(1)
	s.Rooms[0].Join("ada", start.Add(time.Hour))
	s.Rooms[0].Join("bob", start.Add(time.Hour))
	exchange(s, 0, api.Command{Do: api.DoKick, Player: "ada"}, api.Command{Do: api.DoDrain})
	if r := exchange(s, 1, api.Command{Do: api.DoUndrain}); !slices.Equal(r.Players, []string{"bob"}) || r.Phase != api.PhaseDraining {
		t.Errorf("after a kick and a drain: %+v", r)
	}
	if r := exchange(s, 2, api.Command{Do: api.DoClose, Reason: "deleted"}); r.Phase != api.PhaseOpen {
		t.Errorf("after an undrain: %+v", r)
	}
	exchange(s, 4, api.Command{Do: api.DoClose, Reason: "deleted"})
	if r := exchange(s, 5); r.Phase != api.PhaseEnded {
		t.Errorf("after a close, which was repeated: %+v", r)
	}
}

func TestNoTwoPlayersHaveOneID(t *testing.T) {
	crowd, seen := NewCrowd(rand.New(rand.NewPCG(1, 0))), map[string]bool{}
	for range 100_000 {
		id := crowd.Player()
		if seen[id] {
			t.Fatalf("%s came twice", id)
		}
		seen[id] = true
	}
}
