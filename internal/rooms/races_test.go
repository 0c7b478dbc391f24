package rooms

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

// together starts the functions at once, and waits for them.
func together(runs ...func()) {
	start := make(chan struct{})
	var all sync.WaitGroup
	for _, run := range runs {
		all.Go(func() {
			<-start
			run()
		})
	}
	close(start)
	all.Wait()
}

func TestOneOfFiftyGetsTheLastSeat(t *testing.T) { // S1
	eachWorld(t, func(t *testing.T, w *world) {
		fronts := []*world{w, w.secondFrontEnd(t)}
		for round := range 10 {
			// Two players are inside and two on their way. In odd rounds one leaves during the race.
			report := api.Report{Name: "m", Session: fmt.Sprint(round), Capacity: 5, Players: []string{"in1", "in2"}}
			w.beat(report)
			one, two := w.reserve(party("held1")), w.reserve(party("held2"))
			report.Players = []string{"in1", "held1", "in2"}[:3-round%2]
			var won atomic.Int32
			runs := []func(){
				func() { w.Beat(ctx, arena, api.Beat{Instance: "pod", Region: "eu", Rooms: []api.Report{report}}) },
				func() {
					if err := errors.Join(fronts[1].admit(one), w.admit(two)); err != nil {
						t.Error(err)
					}
				},
			}
			for i := range 50 {
				runs = append(runs, func() {
					got, err := fronts[i%2].Reserve(ctx, arena, party(fmt.Sprint("p", i)))
					if err == nil {
						won.Add(1)
					}
					if err != nil && !errors.Is(err, api.ErrNoRoom) || got.Room.Players+got.Room.Held > 5 {
						t.Errorf("%+v, %v", got.Room, err)
					}
				})
			}
			together(runs...)
			if seats, n := w.seats("m"), int(won.Load()); n < 1 || n > 1+round%2 || seats != [3]int{4 - round%2, n, 1 + round%2 - n} {
				t.Fatalf("round %d: %d won, and the seats are %v", round, n, seats)
			}
		}
	})
}

func TestPairGetsBothSeatsOrNone(t *testing.T) { // S4
	eachWorld(t, func(t *testing.T, w *world) {
		second := w.secondFrontEnd(t)
		for round := range 200 {
			w.beat(api.Report{Name: "m", Session: fmt.Sprint(round), Capacity: 2})
			var pair, single error
			together(func() { pair = w.tryReserve(party("a", "b")) }, func() { single = []*world{w, second}[round%2].tryReserve(party("c")) })
			if held := w.room("m").Held; pair == nil && (held != 2 || single == nil) || pair != nil && (held != 1 || single != nil) {
				t.Fatalf("pair: %v, single: %v, held: %d", pair, single, held)
			}
		}
	})
}

func TestDeleteWinsEveryRace(t *testing.T) { // S6
	eachWorld(t, func(t *testing.T, w *world) {
		second := w.secondFrontEnd(t)
		for round := range 30 {
			report := api.Report{Name: "m", Session: fmt.Sprint(round), Capacity: 8}
			w.beat(report)
			tickets := []api.Reservation{w.reserve(party("early")), w.reserve(party("racing")), {}}
			report.Players = []string{"walk-in"}
			var deleted error
			together(
				func() { deleted = w.DeleteRoom(ctx, arena, "m") },
				func() { tickets[2], _ = second.Reserve(ctx, arena, party("late")) },
				func() { second.admit(tickets[1]) },
				func() { second.Beat(ctx, arena, api.Beat{Instance: "pod", Region: "eu", Rooms: []api.Report{report}}) },
			)
			w.must(deleted)
			w.equal("commands", orders(w.beat(report)), "close m deleted")
			w.equal("room", []any{w.room("m").Placement, w.seats("m")}, []any{api.PlacementSessionClosing, [3]int{1, 0, 7}})
			for _, seat := range tickets {
				if seat.ID != "" {
					w.refused(w.admit(seat), api.ErrRoomClosed)
				}
			}
		}
	})
}

// Parties that share a call see what those before them did, and a player twice in it holds once.
func TestRushFillsEveryRoomExactly(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.beatMany(60, func(i int) api.Report { return api.Report{Name: fmt.Sprint("m", i), Capacity: 5} })
		rush := func(count int, request func(i int) api.ReservationRequest) (won int32) {
			var runs []func()
			for i := range count {
				runs = append(runs, func() {
					if err := w.tryReserve(request(i)); err == nil {
						atomic.AddInt32(&won, 1)
					} else if !errors.Is(err, api.ErrNoRoom) {
						t.Error(err)
					}
				})
			}
			together(runs...)
			return won
		}
		rush(60, func(i int) api.ReservationRequest { return inRoom(fmt.Sprint("m", i), "restless") })
		w.equal("seats given", rush(400, func(i int) api.ReservationRequest {
			return api.ReservationRequest{Players: []string{fmt.Sprint("p", i)}, Strategy: []api.Strategy{"", "", "", "spread"}[i%4]}
		}), int32(299))
		fleet, err := w.Fleet(ctx, arena)
		w.must(err)
		w.equal("held", fleet.Held, 300)
	})
}

func TestEachPartyOfARushSeesTheRoomAsOfItsOwnSeats(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		const parties = 100
		w.beat(api.Report{Name: "m", Capacity: 2 * parties})
		seen := make([]api.Room, parties)
		var runs []func()
		for i := range parties {
			runs = append(runs, func() {
				got, err := w.Reserve(ctx, arena, party(fmt.Sprint("a", i), fmt.Sprint("b", i)))
				if seen[i] = got.Room; err != nil {
					t.Error(err)
				}
			})
		}
		together(runs...)
		slices.SortFunc(seen, func(a, b api.Room) int { return a.Held - b.Held })
		for i, room := range seen {
			if held := 2 * (i + 1); room.Held != held || room.Free != 2*parties-held || (room.Placement == api.PlacementFull) != (room.Free == 0) {
				t.Fatalf("party %d was told of %d held and %d free seats, in a room that is %s", i+1, room.Held, room.Free, room.Placement)
			}
		}
	})
}
