package rooms

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func TestBeatMakesTheRoomAsReported(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		connect := api.Connect{Host: "203.0.113.7", Port: 7777, Transport: "UDP", String: "a\x1f\x1e\x1d\x1c\n\"é"}
		attributes := map[string]string{"mode": "ctf", "\x1d|{}": "\x1f *", "": ""}
		created := time.UnixMilli(w.now.Load()).UTC()
		reply := w.beat(api.Report{
			Name: "eu:m-1", Session: "s1", Capacity: 8, Players: []string{"p1", "a/b|%ü", "p1"},
			StudioState: "<lobby>", Attributes: attributes, Connect: connect,
		}, api.Report{Name: "other", Capacity: 1})
		w.equal("reply", reply, api.BeatReply{NextBeatMS: 5000, Commands: []api.Command{}, Errors: []api.RoomError{}, Warnings: []string{}})

		w.pass(1200 * time.Millisecond)
		w.equal("room", w.room("eu:m-1"), api.Room{
			ID: "arena/eu:m-1", Fleet: "arena", Name: "eu:m-1", Region: "eu", Instance: "pod", InstanceRooms: 2, Session: "s1",
			Hosting: api.HostingExternal, Status: api.StatusActive, TakesCommands: true, Placement: api.PlacementOpen,
			StudioState: "<lobby>", Heartbeat: api.HeartbeatFresh, BeatAgeMS: 1200, CreatedAt: api.Time{Time: created},
			Capacity: 8, Players: 2, Free: 6, Connect: connect, Attributes: attributes,
			Roster: []api.RosterEntry{{Player: "p1", Seat: api.SeatConnected}, {Player: "a/b|%ü", Seat: api.SeatConnected}},
		})
		w.equal("found by its odd attribute", w.free(api.FreeRoomsQuery{Attributes: map[string]string{"\x1d|{}": "\x1f *"}}), "eu:m-1")
	})
}

func TestUnchangedReportMovesOnlyTheClock(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Capacity: 8, Players: people("p", 2)}
		w.beat(report)
		before := w.room("m")
		// Had the whole report been taken, it would have undone this.
		text := w.store.Client().HGet(ctx, key("rooms"), "m").Val()
		w.store.Client().HSet(ctx, key("rooms"), "m", strings.Replace(text, "p1\x1e", "zz\x1e", 1))
		for range 10 {
			w.advance(5 * time.Second)
			w.beat(report)
		}
		w.equal("roster", w.room("m").Roster[1].Player, "zz")
		w.store.Client().HSet(ctx, key("rooms"), "m", text)
		w.equal("room", w.room("m"), before)
		w.equal("events", w.story(), []string{"room.created m"})
	})
}

func TestBeatWhoseReportsAreAllRefusedLearnsTheInterval(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		for range 2 {
			bad := w.send(api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "bad", Capacity: -1}}})
			w.equal("the reply", []any{bad.NextBeatMS, len(bad.Errors)}, []any{int64(5000), 1})
		}
	})
}

func TestLoweredCapacityEvictsNobody(t *testing.T) { // R1
	eachWorld(t, func(_ *testing.T, w *world) {
		for _, step := range []struct {
			capacity, free, over int
			placement            api.Placement
			offered              string
		}{{8, 3, 0, api.PlacementOpen, "m"}, {4, 0, 1, api.PlacementFull, ""}, {10, 5, 0, api.PlacementOpen, "m"}} {
			w.beat(api.Report{Name: "m", Capacity: step.capacity, Players: people("p", 5)})
			for listed, err := range w.Rooms(ctx, arena) {
				w.must(err)
				for _, room := range []api.Room{listed, w.room("m")} {
					w.equal("room", []any{room.Players, room.Free, room.Over, room.Placement}, []any{5, step.free, step.over, step.placement})
				}
			}
			w.equal("offered", w.free(api.FreeRoomsQuery{MinFree: step.free}), step.offered)
			w.equal("offered for one more", w.free(api.FreeRoomsQuery{MinFree: step.free + 1}), "")
			w.refused(w.tryReserve(party(people("new", step.free+1)...)), api.ErrNoRoom)
		}
		w.equal("free after a party of five", w.reserve(party(people("new", 5)...)).Room.Free, 0)
	})
}

func TestBeatAfterItsSessionEndedBringsNothingBack(t *testing.T) { // R2
	eachWorld(t, func(_ *testing.T, w *world) {
		live := api.Report{Name: "m", Session: "s1", Capacity: 8, Players: people("p", 2)}
		ended := api.Report{Name: "m", Session: "s1", Phase: api.PhaseEnded, Result: []byte(`{"Big":12345678901234567890,"e":{},"l":[]}`)}
		w.beat(live)
		w.beat(ended)
		sizes := w.sizes()
		w.equal("commands", orders(w.beat(live)), "close m ended")
		w.equal("commands for a second end", orders(w.beat(ended)), "")
		w.gone("m")
		w.equal("sizes", w.sizes(), sizes)
		w.equal("events", w.story(), []string{"room.created m", "room.removed m ended"})
		w.equal("result", w.events()[1].Result, ended.Result)
	})
}

func TestEndThatOvertakesTheFirstBeatKeepsItsResult(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Session: "s2", Capacity: 8})
		w.beat(api.Report{Name: "m", Session: "s1", Phase: api.PhaseEnded, Result: []byte(`7`)})
		w.equal("commands", orders(w.beat(api.Report{Name: "m", Session: "s1", Capacity: 8})), "close m ended")
		w.equal("session", w.room("m").Session, "s2")
		w.equal("result", []string{w.events()[1].Session, string(w.events()[1].Result)}, []string{"s1", "7"})
	})
}

func TestNewSessionReplacesTheRoom(t *testing.T) { // R6
	eachWorld(t, func(_ *testing.T, w *world) {
		old := api.Beat{Instance: "pod", Seq: 900, Rooms: []api.Report{{Name: "m", Session: "s1", Capacity: 8, Players: people("old", 3)}}}
		w.send(old)
		seat := w.reserve(party("p"))
		w.pass(time.Second)
		w.send(api.Beat{Instance: "pod", Seq: 1, Rooms: []api.Report{{Name: "m", Session: "s2", Capacity: 4}}})
		w.equal("commands", orders(w.send(old)), "close m replaced")
		w.refused(w.admit(seat), api.ErrTicketInvalid)
		room := w.room("m")
		w.equal("room", []any{room.Session, room.Players, room.InstanceRooms, room.CreatedAt.UnixMilli()}, []any{"s2", 0, 1, w.now.Load()})
		w.equal("events", w.story(), []string{"room.created m", "room.removed m replaced", "room.created m"})
	})
}

func TestOtherInstanceGetsTheRoomOnlyOnceItIsStale(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Capacity: 8}
		w.beat(report)
		w.pass(14999 * time.Millisecond)
		for _, phase := range []api.Phase{"", api.PhaseEnded} {
			reply := w.send(api.Beat{Instance: "rival", Region: "eu", Rooms: []api.Report{{Name: "m", Capacity: 8, Phase: phase}}})
			w.equal("code", reply.Errors[0].Code, api.ErrRoomOwnedByOtherInstance)
		}
		w.pass(time.Millisecond)
		w.equal("errors", len(w.send(api.Beat{Instance: "rival", Region: "eu", Rooms: []api.Report{report}}).Errors), 0)
		room := w.room("m")
		w.equal("room", []any{room.Instance, room.CreatedAt.UnixMilli()}, []any{"rival", w.now.Load()})
	})
}

func TestOlderSeqIsIgnoredWhileTheRoomIsFresh(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		send := func(seq uint64, state string) {
			w.send(api.Beat{Instance: "pod", Seq: seq, Rooms: []api.Report{{Name: "m", Capacity: 8, StudioState: state}}})
		}
		send(9, "a")
		send(11, "a") // unchanged, and must still move seq
		w.pass(time.Second)
		send(10, "b")
		send(10, "a")
		w.equal("room", []any{w.room("m").StudioState, w.room("m").BeatAgeMS}, []any{"a", int64(1000)})
		send(1<<64-1, "c")
		send(1<<64-2, "d")
		w.equal("state", w.room("m").StudioState, "c")
		w.pass(15 * time.Second)
		send(1, "e")
		w.equal("state after a restart", w.room("m").StudioState, "e")
	})
}

func TestLastReportOfARoomInOneBeatCounts(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		for range 3 {
			w.beat(api.Report{Name: "m", Capacity: 8, StudioState: "first"}, api.Report{Name: "m", Capacity: 8, StudioState: "last"})
			w.equal("state", w.room("m").StudioState, "last")
		}
	})
}

func TestPlayerCountStandsInForTheRoster(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		look := func() []any {
			room := w.room("m")
			return []any{room.Players, len(room.Roster), room.RosterMismatch}
		}
		w.equal("commands", orders(w.beat(api.Report{Name: "m", Capacity: 8, PlayerCount: new(5)})), "")
		w.equal("counted only", look(), []any{5, 0, false})
		w.beat(api.Report{Name: "m", Capacity: 8, Players: people("p", 2)})
		w.equal("commands", orders(w.beat(api.Report{Name: "m", Capacity: 8, PlayerCount: new(2)})), "")
		for range 2 {
			w.equal("commands", orders(w.beat(api.Report{Name: "m", Capacity: 8, PlayerCount: new(3)})), "send_roster m")
			w.equal("roster kept", look(), []any{3, 2, true})
		}
		w.equal("commands", orders(w.beat(api.Report{Name: "m", Capacity: 8})), "")
		w.equal("no players means none", look(), []any{0, 0, false})
	})
}

func TestBadRoomIsNamedAndTheOthersAreTaken(t *testing.T) {
	long := strings.Repeat("x", 129)
	cases := map[string]string{
		`{"capacity":8}`:                                   "rooms[1].name: is required",
		`{"name":"a b","capacity":8}`:                      `rooms[1].name: "a b" is not`,
		`{"name":".a","capacity":8}`:                       "rooms[1].name",
		`{"name":"a}{b","capacity":8}`:                     "rooms[1].name",
		`{"name":"` + long[:101] + `","capacity":8}`:       "rooms[1].name",
		`{"name":"b"}`:                                     "rooms[1].capacity: is required",
		`{"name":"b","capacity":"eight"}`:                  `rooms[1].capacity: "eight" is not a whole number from 0 to 10000`,
		`{"name":"b","capacity":8.5}`:                      "rooms[1].capacity",
		`{"name":"b","capacity":-1}`:                       "rooms[1].capacity",
		`{"name":"b","capacity":10001}`:                    "rooms[1].capacity",
		`{"name":"b","capacity":1e999999}`:                 "rooms[1].capacity",
		`{"name":"b","capacity":8,"phase":"over"}`:         "rooms[1].phase",
		`{"name":"b","capacity":8,"private":"no"}`:         "rooms[1].private",
		`{"name":"b","capacity":8,"players":"p,q"}`:        "rooms[1].players",
		`{"name":"b","capacity":8,"players":["a",[]]}`:     "rooms[1].players[1]",
		`{"name":"b","capacity":8,"players":["\u001e"]}`:   "rooms[1].players[0]",
		`{"name":"b","capacity":8,"players":["\ud800"]}`:   "rooms[1].players[0]",
		`{"name":"b","capacity":8,"session":"a\nb"}`:       "rooms[1].session",
		`{"name":"b","capacity":8,"attributes":{"a":[1]}}`: `rooms[1].attributes["a"]`,
		`{"name":"b","capacity":8,"connect":"h:1"}`:        "rooms[1].connect",
		`{"name":"b","capacity":8,"connect":{"port":1e5}}`: "rooms[1].connect.port",
		`"b"`: "rooms[1]",
		`{"name":"b","capacity":8,"studio_state":"` + long + `"}`:                          "rooms[1].studio_state",
		`{"name":"b","capacity":8,"attributes":{"a":"` + strings.Repeat("x", 4096) + `"}}`: "rooms[1].attributes",
		`{"name":"b","phase":"ended","result":"` + strings.Repeat("x", 40<<10) + `"}`:      "rooms[1].result",
	}
	eachWorld(t, func(t *testing.T, w *world) {
		for bad, message := range cases {
			w.pass(time.Millisecond)
			reply, err := w.BeatJSON(ctx, store.Caller{}, arena, []byte(`{"instance":"pod","rooms":[{"name":"a","capacity":1},`+bad+`,{"name":"c","capacity":1}]}`))
			w.must(err)
			if len(reply.Errors) != 1 || reply.Errors[0].Code != api.ErrInvalidRequest || !strings.HasPrefix(reply.Errors[0].Message, message) {
				t.Errorf("%.80s: got %+v, want %s", bad, reply.Errors, message)
			}
			w.equal("ages", w.room("a").BeatAgeMS+w.room("c").BeatAgeMS, int64(0))
			w.equal("offered", w.free(anyRoom), "a c")
		}
	})
}

func TestBadEnvelopeChangesNothing(t *testing.T) {
	const room = `{"name":"a","capacity":1}`
	eachWorld(t, func(_ *testing.T, w *world) {
		for body, message := range map[string]string{
			``:                         "ends too soon",
			`[1]`:                      "body: a list is not an object",
			`{"rooms":[` + room + `]}`: "instance: is required",
			`{"instance":"a\u0000","rooms":[` + room + `]}`:                                          "instance",
			`{"instance":"a","region":"e u","rooms":[` + room + `]}`:                                 "region",
			`{"instance":"a","seq":-1,"rooms":[` + room + `]}`:                                       "seq",
			`{"instance":"a","rooms":{"a":` + room + `}}`:                                            "rooms: an object is not a list",
			"{\"instance\":\"a\",\n\"rooms\":[" + room + `,{"name":tru}]}`:                           "line 2",
			`{"instance":"a","rooms":[` + strings.Repeat(room+",", 1000) + room + `]}`:               "more than 1000 rooms",
			`{"instance":"a","rooms":[` + room + `,` + strings.Repeat("[", 31) + `]}`:                "32 levels",
			`{"instance":"a","rooms":[` + room + `]} {"instance":"b","rooms":[{"name":"b"}]} // end`: "more after the end",
		} {
			_, err := w.BeatJSON(ctx, store.Caller{}, arena, []byte(body))
			w.refused(err, api.ErrInvalidRequest, message)
		}
		_, err := w.Beat(ctx, Fleet{Env: "dev", Name: "a}b"}, api.Beat{Instance: "a"})
		w.refused(err, api.ErrInvalidRequest, "fleet")
		w.equal("interval of a beat with no rooms", w.beat().NextBeatMS, int64(5000))
		w.equal("keys", w.sizes(), map[string]int64{})
	})
}

func TestLimitsThemselvesWork(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		attributes := map[string]string{}
		for i := range 32 {
			attributes[fmt.Sprintf("%02d", i)] = strings.Repeat("v", 126)
		}
		name, text := strings.Repeat("n", 100), strings.Repeat("é", 64)
		w.beat(api.Report{Name: name, Session: text, StudioState: text, Capacity: 10_000, Players: people("p", 10_000), Attributes: attributes})
		w.beat(api.Report{Name: name, Session: text, Capacity: 10_000, Players: people("q", 9_999), Attributes: attributes})
		w.equal("roster", len(w.room(name).Roster), 9_999)
		w.equal("found", w.free(api.FreeRoomsQuery{Attributes: attributes}), name)

		for range 2 {
			w.beatMany(1000, func(i int) api.Report {
				return api.Report{Name: fmt.Sprint("m", i), Capacity: 2, Players: []string{"bot"}}
			})
		}
		w.equal("rooms of the instance", w.room("m999").InstanceRooms, 1001)
	})
}

func TestMaxRoomsRefusesOnlyNewRooms(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{MaxRooms: new(int64(2))})
		reply := w.send(api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "a", Session: "next"}}})
		w.equal("errors", []any{len(reply.Errors), reply.Errors[0].Room, reply.Errors[0].Code}, []any{1, "c", api.ErrTooManyRooms})
		w.pass(30 * time.Second)
		w.beat(api.Report{Name: "c"}, api.Report{Name: "d"})
	})
}

func TestConcurrentBeatsEachGetTheirOwnAnswer(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.beat(api.Report{Name: "taken", Capacity: 1})
		var servers sync.WaitGroup
		for i := range 40 {
			servers.Go(func() {
				for round := range 6 {
					beat := api.Beat{Instance: fmt.Sprint("pod", i), Seq: uint64(round + 1)}
					for j := range i {
						beat.Rooms = append(beat.Rooms, api.Report{Name: fmt.Sprint("m", i, "-", j), Capacity: (round + j) / 3})
					}
					beat.Rooms = append(beat.Rooms, api.Report{Name: "taken"})
					reply, err := w.Beat(ctx, arena, beat)
					if err != nil || len(reply.Errors) != 1 || !strings.HasPrefix(reply.Errors[0].Message, fmt.Sprintf("rooms[%d]", i)) {
						t.Errorf("server %d: %+v, %v", i, reply, err)
					}
				}
			})
		}
		servers.Wait()
		for room, err := range w.Rooms(ctx, arena) {
			var i, j int
			w.must(err)
			if n, _ := fmt.Sscanf(room.Name, "m%d-%d", &i, &j); n == 2 {
				w.equal(room.Name, []int{room.Capacity, room.InstanceRooms}, []int{(5 + j) / 3, i})
			}
		}
	})
}
