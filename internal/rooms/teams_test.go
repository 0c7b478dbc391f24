package rooms

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func sides(size int, red ...string) map[string]api.Team {
	return map[string]api.Team{"red": {Capacity: size, Players: red}, "blue": {Capacity: size}, "watch": {Capacity: 1, Spectators: true}}
}

func onTeam(team string, request api.ReservationRequest) api.ReservationRequest {
	request.Team = []string{team}
	return request
}

func TestOneOfFiftyBackfillsGetsTheLastRedSeat(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		fronts := []*world{w, w.secondFrontEnd(t)}
		w.beat(api.Report{Name: "m", Phase: api.PhaseSelfClosed, Teams: sides(2, "ada")})
		var won atomic.Int32
		var runs []func()
		for i := range 50 {
			runs = append(runs, func() {
				if fronts[i%2].tryReserve(api.ReservationRequest{Room: "m", Players: people(fmt.Sprint(i), 1), Team: []string{"red"}, AllowClosed: true}) == nil {
					won.Add(1)
				}
			})
		}
		together(runs...)
		w.equal("winners, and red", []any{won.Load(), w.room("m").Teams["red"]}, []any{int32(1), api.TeamSeats{Capacity: 2, Players: 1, Held: 1}})
		w.must(w.DrainRoom(ctx, arena, "m", api.RoomDrain{}))
		w.refused(w.tryReserve(onTeam("watch", inRoom("m", "fan"))), api.ErrRoomClosed, "draining")
	})
}

func TestPlayerKeepsTeamAndDataThroughReconnectAndSilence(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Session: "s", Teams: sides(1)}
		w.beat(report)
		request := onTeam("watch", party("fan"))
		request.Data = map[string]json.RawMessage{"fan": []byte("{\n\"cam\": 2}")}
		w.must(w.admit(w.reserve(request)))
		report.Players = []string{"fan"}
		w.beat(report)
		w.advance(time.Minute)
		w.gone("m")
		w.beat(report)
		w.equal("seats", w.seats("m"), [3]int{0, 0, 2})
		w.refused(w.tryReserve(party("fan")), api.ErrNoRoom)
		w.refused(w.tryReserve(onTeam("red", inRoom("m", "fan"))), api.ErrPlayerInMatch, "watch")
		w.refused(w.tryReserve(onTeam("green", inRoom("m", "bo"))), api.ErrInvalidRequest, "green")
		got, err := w.Admit(ctx, arena, "m", w.reserve(inRoom("m", "fan")).Tickets[0].Ticket)
		w.must(err)
		w.equal("admission", got.Team+string(got.Data), `watch{"cam":2}`)
	})
}

func TestPlayersOfUnknownTeamOverbookNothing(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Teams: sides(2), Players: people("walk-in", 3)})
		w.refused(w.tryReserve(inRoom("m", "a", "b")), api.ErrRoomFull)
		w.beat(api.Report{Name: "counted", Teams: sides(2), PlayerCount: new(1)})
		w.refused(w.tryReserve(inRoom("counted", "a", "b")), api.ErrRoomFull)
	})
}

func TestExclusiveRefusesOnlyAPlayerWhoIsInsideElsewhere(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "a", Capacity: 4, Players: []string{"in"}}, api.Report{Name: "b", Capacity: 4})
		w.reserve(inRoom("a", "held"))
		w.refused(w.tryReserve(api.ReservationRequest{Players: []string{"held", "in"}, Exclusive: true}), api.ErrPlayerInMatch, `"in"`, "room a")
		w.reserve(api.ReservationRequest{Room: "a", Players: []string{"in"}, Exclusive: true})
		w.reserve(api.ReservationRequest{Room: "b", Players: []string{"held"}, Exclusive: true})
	})
}

func TestIndexOfAQueryIsBuiltInPagesAndGoesWhenUnused(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{StaleAfterMS: ms(100 * time.Hour), RemoveAfterMS: ms(100 * time.Hour)})
		w.beatMany(700, func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Capacity: 4, Attributes: map[string]string{"mmr": fmt.Sprint(i), "mode": fmt.Sprint(i / 699)}}
		})
		indexed := func() int64 { return w.store.Client().ZCard(ctx, key("query_rooms")).Val() }
		w.equal("before any query", indexed(), int64(0))
		where := map[string]api.Condition{"mmr": {GTE: new(0.0), LTE: new(200.5)}}
		w.equal("nearest", w.free(api.FreeRoomsQuery{Where: where, Limit: 3}), "m100 m101 m99")
		where["mmr"], where["mode"] = api.Condition{GTE: new(0.0), LTE: new(700.0)}, api.Condition{Not: []string{"0"}}
		w.equal("past the work of one call", w.reserve(api.ReservationRequest{Players: []string{"p"}, Where: where}).Room.Name, "m699")
		w.equal("indexed", indexed(), int64(700))
		w.advance(25 * time.Hour)
		w.equal("after a day", indexed(), int64(0))
	})
}

func TestNewKindOfQueryTakesThePlaceOfAnIdleOne(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 4})
		ask := func(n int) error {
			return failure(w.FreeRooms(ctx, arena, api.FreeRoomsQuery{Where: map[string]api.Condition{fmt.Sprint(n): {GTE: new(0.0)}}}))
		}
		for n := range 32 {
			w.must(ask(n))
		}
		w.refused(ask(32), api.ErrTooManyQueries)
		w.advance(time.Minute)
		w.must(ask(32))
	})
}

func TestPlayerEventsComeOnlyWhenAskedFor(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 4, Players: []string{"a"}})
		w.set(api.FleetUpdate{PlayerEvents: new(true), HoldMS: ms(time.Second)})
		w.beat(api.Report{Name: "m", Capacity: 4, Players: []string{"b"}})
		w.reserve(party("late"))
		w.advance(time.Second)
		w.equal("story", w.story(), []string{"room.created m", "player.joined m", "player.left m", "seat.expired m held"})
	})
}
