package rooms

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestReservationChoosesByRegionLatencyAndStrategy(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		ctf := map[string]string{"mode": "ctf"}
		w.beat(api.Report{Name: "eu-1", Capacity: 1}, api.Report{Name: "eu-3", Capacity: 3}, api.Report{Name: "eu-8", Capacity: 8, Attributes: ctf},
			api.Report{Name: "code", Capacity: 2, Private: true})
		w.send(api.Beat{Instance: "far", Region: "us", Rooms: []api.Report{{Name: "us-5", Capacity: 5}}})
		pings := map[string]map[string]float64{"a": {"eu": 10, "us": 80, "asia": 1}, "b": {"eu": 120.5, "us": 40}}
		for _, c := range []struct {
			want    string
			request api.ReservationRequest
		}{
			{"eu-3", api.ReservationRequest{}},
			{"eu-8", api.ReservationRequest{Strategy: api.StrategySpread}},
			{"eu-8", api.ReservationRequest{Attributes: ctf}},
			{"us-5", api.ReservationRequest{Regions: []string{"asia", "us", "eu"}}},
			{"us-5", api.ReservationRequest{Latencies: pings}},
			{"eu-8", api.ReservationRequest{Latencies: pings, Attributes: ctf}},
			{"", api.ReservationRequest{Latencies: pings, Attributes: ctf, MaxLatencyMS: 120}},
			{"", api.ReservationRequest{Latencies: pings, MaxLatencyMS: 5}},
			{"code", api.ReservationRequest{Room: "code"}},
		} {
			c.request.Players = []string{"a", "b"}
			got, err := w.Reserve(ctx, arena, c.request)
			if w.equal(fmt.Sprintf("%+v", c.request), got.Room.Name, c.want); c.want == "" {
				w.refused(err, api.ErrNoRoom)
				continue
			}
			w.equal("reservation", []any{got.Room.Held, got.ExpiresInMS, got.Tickets[1].Player}, []any{2, int64(15000), "b"})
			w.must(w.FreeReservation(ctx, arena, got.ID))
		}
	})
}

func TestBadPartyIsRefusedByNameAndChangesNothing(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 100})
		sizes, one := w.sizes(), []string{"a"}
		for message, request := range map[string]api.ReservationRequest{
			"players: lists 0":                      party(),
			"players: lists 101":                    party(people("p", 101)...),
			`players[2]: "a" is in the party twice`: party("a", "b", "a"),
			"players[0]":                            party("a\x1fb"),
			"strategy":                              {Players: one, Strategy: "best"},
			"regions":                               {Players: one, Regions: []string{""}},
			"room":                                  inRoom("a b", "a"),
			"max_latency_ms":                        {Players: one, MaxLatencyMS: 50},
			`"b" is not one of the players`:         {Players: one, Latencies: map[string]map[string]float64{"b": {"eu": 1}}},
			"is not a time":                         {Players: one, Latencies: map[string]map[string]float64{"a": {"eu": -1}}},
		} {
			w.refused(w.tryReserve(request), api.ErrInvalidRequest, message)
		}
		w.equal("sizes", w.sizes(), sizes)
		w.equal("the largest party", len(w.reserve(party(people("p", 100)...)).Tickets), 100)
	})
}

func TestPlayerCountsOnceFromHeldToConnected(t *testing.T) { // S2
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 2})
		a := w.reserve(party("A"))
		w.beat(api.Report{Name: "m", Capacity: 2, Players: []string{"A"}})
		w.equal("A is listed", w.seats("m"), [3]int{1, 0, 1})
		b := w.reserve(party("B"))
		w.refused(w.tryReserve(party("C")), api.ErrNoRoom)
		w.must(w.admit(a))
		w.must(w.admit(b))
		w.refused(w.admit(b), api.ErrTicketUsed)

		w.beat(api.Report{Name: "m", Capacity: 2, Players: []string{"A"}, StudioState: "B is not listed yet"})
		w.equal("roster", w.room("m").Roster, []api.RosterEntry{{Player: "A", Seat: "connected"}, {Player: "B", Seat: "admitted"}})
		w.beat(api.Report{Name: "m", Capacity: 2, Players: []string{"B"}})
		w.equal("A has left", w.seats("m"), [3]int{1, 0, 1})
		w.refused(w.admit(a), api.ErrTicketUsed)
	})
}

func TestExpiredTicketFreesItsSeat(t *testing.T) { // S3
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Capacity: 1}
		w.beat(report)
		late := w.reserve(party("late"))
		w.pass(14999 * time.Millisecond)
		w.beat(report)
		w.refused(w.tryReserve(party("next")), api.ErrNoRoom)
		w.pass(time.Millisecond)
		w.refused(w.admit(late), api.ErrTicketExpired)
		w.reserve(party("next"))
		w.refused(w.admit(late), api.ErrTicketExpired)
		w.beat(api.Report{Name: "m", Phase: api.PhaseEnded})
		w.refused(w.admit(late), api.ErrRoomNotFound)
	})
}

func TestOnlyTheVeryTicketOpensItsRoom(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 4}, api.Report{Name: "other", Capacity: 4})
		seat := w.reserve(inRoom("m", "a", "b"))
		genuine := seat.Tickets[0].Ticket
		// One of the party knows all of the other's ticket but its secret.
		forged := decodeTicket(arena, "m", seat.Tickets[1].Ticket)
		forged.player = "a"
		bad := []string{"x", genuine[:len(genuine)-1], genuine + "A", forged.encode(arena, "m"), strings.Repeat("A", 1<<20)}
		for i := 0; i < len(genuine); i += 5 {
			bad = append(bad, genuine[:i]+map[bool]string{true: "B", false: "A"}[genuine[i] == 'A']+genuine[i+1:])
		}
		for _, text := range bad {
			_, err := w.Admit(ctx, arena, "m", text)
			w.refused(err, api.ErrTicketInvalid)
		}
		_, err := w.Admit(ctx, arena, "other", genuine)
		w.refused(err, api.ErrTicketInvalid)
		w.equal("seats", w.seats("m"), [3]int{0, 2, 2})
		w.must(w.admit(seat))
	})
}

func TestNewReservationGivesUpTheEarlierHoldAndAFailedOneDoesNot(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "a", Capacity: 1}, api.Report{Name: "b", Capacity: 1}, api.Report{Name: "none"})
		first := w.reserve(inRoom("a", "p"))
		w.refused(w.tryReserve(inRoom("none", "p")), api.ErrRoomFull)
		w.equal("a after a refusal", w.seats("a"), [3]int{0, 1, 0})
		w.reserve(inRoom("b", "p"))
		w.equal("offered", w.free(anyRoom), "a")
		w.refused(w.admit(first), api.ErrTicketInvalid)
	})
}

func TestDroppedPlayerGetsTheirSeatBack(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{ReconnectMS: ms(5 * time.Second)})
		w.beat(api.Report{Name: "m", Capacity: 3, Players: []string{"a", "b"}, Phase: api.PhaseSelfClosed})
		w.beat(api.Report{Name: "m", Capacity: 3, Players: []string{"c", "d"}, Phase: api.PhaseSelfClosed})
		w.equal("both seats are held", w.seats("m"), [3]int{2, 2, 0})
		w.refused(w.tryReserve(inRoom("m", "stranger")), api.ErrRoomClosed)
		w.must(w.admit(w.reserve(inRoom("m", "a"))))
		w.pass(5 * time.Second)
		w.refused(w.tryReserve(inRoom("m", "b")), api.ErrRoomClosed)
		w.equal("seats", w.seats("m"), [3]int{3, 0, 0})
	})
}

func TestReconnectingPlayerKeepsTheSeatThroughAGapInTheRoster(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 1, Players: []string{"a"}})
		w.must(w.admit(w.reserve(inRoom("m", "a"))))
		w.beat(api.Report{Name: "m", Capacity: 1})
		w.refused(w.tryReserve(party("b")), api.ErrNoRoom)
		w.beat(api.Report{Name: "m", Capacity: 1, Players: []string{"a"}})
		w.beat(api.Report{Name: "m", Capacity: 1})
		w.reserve(party("b"))
	})
}

func TestPartyIsNotKeptOutByItsOwnHolds(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 2})
		w.reserve(party("a", "b"))
		w.refused(w.tryReserve(party("a", "c")), api.ErrNoRoom)
		w.equal("held", w.reserve(party("a", "b")).Room.Held, 2)
	})
}

func TestRepeatedReservationHoldsOnce(t *testing.T) { // S5
	eachWorld(t, func(t *testing.T, w *world) {
		second := w.secondFrontEnd(t)
		w.beat(api.Report{Name: "a", Capacity: 2}, api.Report{Name: "b", Capacity: 4})
		keyed := store.Caller{ID: "matchmaker", IdempotencyKey: "k1"}
		first, err := w.As(keyed).Reserve(ctx, arena, party("p1", "p2"))
		w.must(err)
		w.pass(time.Second)
		again, err := second.As(keyed).Reserve(ctx, arena, party("p1", "p2"))
		w.must(err)
		w.equal("the retry", again, first)
		_, err = second.As(keyed).Reserve(ctx, arena, party("p3"))
		w.refused(err, api.ErrIdempotencyMismatch)
		other, err := second.As(store.Caller{ID: "another caller", IdempotencyKey: "k1"}).Reserve(ctx, arena, party("p3"))
		w.must(err)

		w.loseReplies()
		twice := w.reserve(party("p4", "p5", "p6"))
		w.equal("seats", [][3]int{w.seats("a"), w.seats("b")}, [][3]int{{0, 2, 0}, {0, 4, 0}})
		w.must(w.admit(twice))
		for range 2 {
			_, err = w.As(store.Caller{IdempotencyKey: "k2"}).Admit(ctx, arena, "b", other.Tickets[0].Ticket)
			w.must(err)
		}

		w.pass(10 * time.Minute)
		_, err = w.As(keyed).Reserve(ctx, arena, party("p1", "p2"))
		w.refused(err, api.ErrNoRoom)
	})
}

func TestReservationCostsTheSameAtAnyNumberOfRooms(t *testing.T) { // S7
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		cost := func(rooms int) (costs []int) {
			w := newWorld(t, url)
			w.wipe()
			w.beatMany(rooms, func(i int) api.Report {
				return api.Report{Name: fmt.Sprintf("m%05d", i), Capacity: 4 * min(1, i%4), Private: i%4 == 1, Attributes: map[string]string{"mode": "duel"}}
			})
			w.send(api.Beat{Instance: "far", Region: "us", Rooms: []api.Report{{Name: "rare", Capacity: 9, Attributes: map[string]string{"mode": "duel", "map": "rare"}}}})
			w.reserve(party("loads the script"))
			for i, request := range []api.ReservationRequest{
				{}, {Regions: []string{"us"}}, {Attributes: map[string]string{"mode": "duel", "map": "rare"}}, {Attributes: map[string]string{"mode": "none"}},
			} {
				// The store looks at its master once a second, which can add to one try.
				var commands, bytes []int
				for try := range 2 {
					request.Players = []string{fmt.Sprint(i, "-", try)}
					before := w.work()
					w.tryReserve(request)
					after := w.work()
					commands, bytes = append(commands, after[0]-before[0]), append(bytes, after[1]-before[1])
				}
				costs = append(costs, slices.Min(commands), slices.Min(bytes))
			}
			return costs
		}
		many := 10_000
		if url == "" {
			many = 2000
		}
		few, lots := cost(100), cost(many)
		for i := range few {
			if few[0] < 10 || float64(lots[i]) > 1.1*float64(few[i]) {
				t.Fatalf("commands and bytes in turn: %v at 100 rooms, %v at %d", few, lots, many)
			}
		}
	})
}

// work returns the commands that the store has run, those of scripts too, and on Redis its bytes in and out.
func (w *world) work() (counts [2]int) {
	stats := ""
	for _, client := range w.store.Clients() {
		if client.Exists(ctx, key("meta")).Val() == 1 {
			stats = client.Info(ctx, "stats").Val()
		}
	}
	for _, found := range regexp.MustCompile(`total_(commands_processed|net_input_bytes|net_output_bytes):(\d+)`).FindAllStringSubmatch(stats, -1) {
		n, _ := strconv.Atoi(found[2])
		counts[map[bool]int{true: 1}[strings.HasPrefix(found[1], "net")]] += n
	}
	return counts
}
