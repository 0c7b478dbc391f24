package rooms

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// The property test is seeded. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20260102", "rapid.checks": "150", "rapid.steps": "70", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func timeAt(ms int64) api.Time { return api.Time{Time: time.UnixMilli(ms).UTC()} }

var (
	roomNames   = []string{"a", "b", "c"}
	playerNames = []string{"p1", "p2", "p3", "p4", "p/5"}
)

func pick[T any](t *rapid.T, label string, from ...T) T {
	// rapid favours small numbers, so they are scrambled to make each choice as likely as the next.
	choice := from[rapid.Uint64().Draw(t, label)*0x9E3779B97F4A7C15>>33%uint64(len(from))]
	t.Logf("%s: %v", label, choice)
	return choice
}

func somePlayers(t *rapid.T, least, most int) []string {
	return append([]string{}, rapid.SliceOfNDistinct(rapid.SampledFrom(playerNames), least, most, rapid.ID).Draw(t, "players")...)
}

func someAttributes(t *rapid.T) map[string]string {
	return pick(t, "attributes", nil, map[string]string{"mode": "ctf"}, map[string]string{"mode": "ctf", "map": "x"}, map[string]string{"map": "x"})
}

// machine does the same to the registry and to the model.
type machine struct {
	w     *world
	m     *model
	sent  []api.Beat
	given []api.Reservation
}

// asMeant leaves out a count or a list that says nobody while the other says somebody.
func asMeant(report api.Report) api.Report {
	switch count := report.PlayerCount; {
	case count != nil && *count == 0 && len(report.Players) > 0:
		report.PlayerCount = nil
	case count != nil && *count > 0 && len(report.Players) == 0:
		report.Players = nil
	}
	return report
}

func (s *machine) deliver(beat api.Beat) {
	var commands []string
	var refusals, got []api.Code
	for _, report := range beat.Rooms {
		more, refusal := s.m.report(beat, asMeant(report))
		if commands = append(commands, more...); refusal != "" {
			refusals = append(refusals, refusal)
		}
	}
	reply := s.w.send(beat)
	for _, e := range reply.Errors {
		got = append(got, e.Code)
	}
	s.w.equal("commands and errors", []any{orders(reply), got}, []any{strings.Join(commands, ", "), refusals})
	s.sent = append(s.sent, beat)
}

func (s *machine) beat(t *rapid.T) {
	beat := api.Beat{
		Instance: pick(t, "instance", "pod", "pod", "pod", "rival"), Region: pick(t, "region", "eu", "eu", "eu-2", ""),
		Seq: pick[uint64](t, "seq", 0, 0, 0, 9, 10, 11),
	}
	for range pick(t, "rooms", 1, 1, 2, 3) {
		report := api.Report{
			Name: pick(t, "name", roomNames...), Session: pick(t, "session", "", "", "", "s1", "s1", "s2", "s3"),
			Capacity: pick(t, "capacity", 3, 3, 4, 10, 1, 0), Private: pick(t, "private", false, false, false, false, true),
			Phase:       pick[api.Phase](t, "phase", "", "", "", "", "", "", "", "", "ended", "draining", "self_closed", "closing"),
			PlayerCount: pick(t, "count", nil, nil, nil, nil, new(1), new(2)), Attributes: someAttributes(t),
		}
		if pick(t, "listed", true, true, false) {
			report.Players = somePlayers(t, 0, 3)
		}
		beat.Rooms = append(beat.Rooms, report)
	}
	s.deliver(beat)
}

// again repeats a recent beat, as it was or with a small change, which are the two quick paths.
func (s *machine) again(t *rapid.T) {
	if len(s.sent) == 0 {
		return
	}
	beat := s.sent[max(0, len(s.sent)-pick(t, "back", 1, 1, 2, 3))]
	beat.Rooms = slices.Clone(beat.Rooms)
	switch first := &beat.Rooms[0]; pick(t, "change", "", "", "state", "players", "seq") {
	case "state":
		first.StudioState += "x"
	case "players":
		first.Players = somePlayers(t, len(first.Players), len(first.Players))
	case "seq":
		beat.Seq++
	}
	s.deliver(beat)
}

func (s *machine) wait(t *rapid.T) {
	wait := pick[int64](t, "ms", 1000, 1000, 1000, 2000, 2000, 4000, 5000, 5000, 5000, 10_000, 15_000, 600_000)
	s.m.tick(wait)
	s.w.pass(time.Duration(wait) * time.Millisecond)
}

func (s *machine) sweep(*rapid.T) {
	s.w.sweep()
	for name, r := range s.m.rooms {
		count := 0
		for _, other := range s.m.rooms {
			if other.instance == r.instance {
				count++
			}
		}
		s.w.equal("instance_rooms", s.w.room(name).InstanceRooms, count)
	}
}

func (s *machine) settings(t *rapid.T) {
	m, lifetime := s.m, pick[int64](t, "lifetime", 0, 0, 10_000)
	if lifetime != m.lifetime {
		m.lifetime, m.lifetimeSet = lifetime, m.now
	}
	m.maxRooms, m.reconnect, m.empty = pick(t, "max_rooms", 0, 0, 0, 2), pick[int64](t, "reconnect", 0, 3000), pick[int64](t, "empty", 0, 0, 9000)
	s.w.set(api.FleetUpdate{
		MaxRooms: new(int64(m.maxRooms)), ReconnectMS: &m.reconnect, RoomLifetimeMS: &m.lifetime, EmptyTimeoutMS: &m.empty,
		HoldMS: new(int64(modelHold)), AdmitMS: new(int64(modelAdmit)), DrainMS: new(int64(modelDrain)),
	})
}

func (s *machine) search(t *rapid.T) {
	query := api.FreeRoomsQuery{Region: pick(t, "region", "", "eu", "eu-2"), MinFree: pick(t, "min_free", 0, 2, 4), Attributes: someAttributes(t)}
	var want []string
	for _, room := range s.m.search(query) {
		want = append(want, room.Name)
	}
	s.w.equal("free rooms", s.w.free(query), strings.Join(want, " "))
}

func (s *machine) check(*rapid.T) {
	for _, r := range s.m.rooms {
		s.m.settle(r)
	}
	for _, player := range playerNames {
		got, err := s.w.Player(ctx, arena, player)
		s.w.must(err)
		s.w.equal("player", got, s.m.player(player))
	}
	for _, name := range roomNames {
		if r := s.m.rooms[name]; r == nil {
			s.w.gone(name)
		} else {
			got := s.w.room(name)
			got.InstanceRooms = 0 // it waits for the reaper
			s.w.equal("room "+name, got, s.m.show(r))
		}
	}
	s.w.checkIndexes()
}

func TestRegistryAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		w := newWorld(t, url)
		if url != "" {
			w.loseReplies()
		}
		runs := 0
		rapid.Check(t, func(t *rapid.T) {
			// The embedded store runs the same scripts at a tenth of the speed.
			if runs++; url == "" && runs > 8 {
				return
			}
			w.t = t
			w.wipe()
			s := &machine{w: w, m: &model{now: w.now.Load(), rooms: map[string]*modelRoom{}, ended: map[match]endedMatch{}, silent: map[string]silentRoom{}, drains: map[string]int64{}}}
			s.settings(t)
			steps := map[string]func(*rapid.T){
				"beat": s.beat, "again": s.again, "wait": s.wait, "reserve": s.reserve, "admit": s.admit,
				"sweep": s.sweep, "settings": s.settings, "search": s.search, "free": s.free, "act": s.act, "drain fleet": s.drainFleet,
			}
			order := strings.Split("beat,reserve,again,reserve,wait,admit,beat,act,again,reserve,admit,wait,free,search,sweep,drain fleet,settings,reserve,again", ",")
			t.Repeat(map[string]func(*rapid.T){"": s.check, "step": func(t *rapid.T) { steps[pick(t, "step", order...)](t) }})
		})
	})
}
