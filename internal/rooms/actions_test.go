package rooms

import (
	"fmt"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func TestDeletedRoomClosesUntilItsServerConfirmsOrGoesSilent(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		confirms, silent, stale := api.Report{Name: "a", Session: "s", Capacity: 2}, api.Report{Name: "b", Session: "s"}, api.Report{Name: "c", Session: "s"}
		w.beat(stale)
		w.advance(15 * time.Second)
		w.beat(confirms, silent)
		for _, name := range []string{"a", "b", "c"} {
			w.must(w.DeleteRoom(ctx, arena, name))
		}
		w.gone("c")
		for range 10 {
			w.advance(5 * time.Second)
			w.equal("an unchanged report", orders(w.beat(confirms)), "close a deleted")
		}
		w.refused(w.tryReserve(inRoom("a", "p")), api.ErrRoomClosed)
		w.beat(api.Report{Name: "a", Phase: api.PhaseEnded})
		w.equal("none comes back", orders(w.beat(confirms, silent, stale)), "close a deleted, close b deleted, close c deleted")
		w.equal("events", w.story()[4:], []string{
			"room.closing a deleted", "room.closing b deleted", "room.removed c deleted",
			"room.stale b", "room.removed b deleted", "room.removed a deleted",
		})
	})
}

func TestRemovedPlayerIsAdmittedToNewRoomOfSameName(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Session: "s1", Capacity: 3, Players: []string{"7", "good"}}
		w.beat(report)
		ticket := w.reserve(inRoom("m", "7"))
		w.must(w.RemovePlayer(ctx, arena, "m", "7"))
		w.must(w.RemovePlayer(ctx, arena, "m", "7"))
		for range 2 {
			w.equal("an unchanged report", orders(w.beat(report)), "kick m 7")
		}
		room := w.room("m")
		w.equal("still listed", []any{room.Players, len(room.Roster), room.RosterMismatch}, []any{2, 1, true})
		w.refused(w.admit(ticket), api.ErrRemovedFromRoom)
		w.refused(w.tryReserve(party("friend", "7")), api.ErrNoRoom)

		report.Players = []string{"good"}
		w.equal("done", []any{orders(w.beat(report)), w.seats("m"), w.room("m").RosterMismatch}, []any{"", [3]int{1, 0, 2}, false})
		w.refused(w.tryReserve(inRoom("m", "7")), api.ErrRemovedFromRoom)
		player, err := w.Player(ctx, Fleet{Env: "dev"}, "7")
		w.must(err)
		w.equal("look-up", player, api.Player{Player: "7", Seats: []api.PlayerSeat{}, RemovedFrom: []string{"arena/m"}})
		w.equal("events", []any{w.story(), w.events()[1].Player}, []any{[]string{"room.created m", "player.removed m"}, "7"})

		w.beat(api.Report{Name: "m", Session: "s2", Capacity: 3})
		w.must(w.admit(w.reserve(inRoom("m", "7"))))
	})
}

func TestFleetDrainReachesEveryRoomThatMatchesAndIsUndone(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := func(i int) api.Report { return api.Report{Name: fmt.Sprint("m", i), Capacity: 2} }
		w.beatMany(300, report)
		w.send(api.Beat{Instance: "new", Rooms: []api.Report{{Name: "kept", Capacity: 9}}})
		w.must(failure(w.DrainFleet(ctx, arena, api.FleetDrain{Instance: "pod"})))
		w.sweep()
		w.equal("old and later rooms are told", orders(w.beat(report(7), report(300))), "drain m7 operator, drain m300 operator")
		w.equal("offered", w.free(anyRoom), "kept")
		fleet, _ := w.Fleet(ctx, arena)
		w.equal("drains", fleet.Drains, []api.FleetDrain{{Instance: "pod"}})

		confirmed := api.Report{Name: "m7", Capacity: 2, Phase: api.PhaseDraining}
		w.equal("confirmed", orders(w.beat(confirmed)), "")
		w.must(w.DrainRoom(ctx, arena, "m7", api.RoomDrain{ClosesInMS: ms(time.Minute)}))
		w.equal("a deadline is news", orders(w.beat(confirmed)), "drain m7 operator 60000")
		w.must(failure(w.UndrainRoom(ctx, arena, "m7")))
		w.must(failure(w.UndrainFleet(ctx, arena, api.FleetDrain{})))
		w.sweep()
		w.equal("undone", orders(w.beat(confirmed)), "undrain m7")
		w.equal("reopened", orders(w.beat(report(7))), "")
		rooms, _ := w.FreeRooms(ctx, arena, api.FreeRoomsQuery{Limit: 1000})
		w.equal("offered again", len(rooms), 302)
	})
}

func TestFleetDrainThatClosesAtOnceSparesLaterRooms(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "old"})
		w.pass(time.Millisecond)
		w.must(failure(w.DrainFleet(ctx, arena, api.FleetDrain{ClosesInMS: ms(0)})))
		w.equal("commands", orders(w.beat(api.Report{Name: "old"}, api.Report{Name: "new"})), "close old drained")
	})
}

func TestLifetimeDrainsAndThenClosesWithNoReaper(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Capacity: 2}
		w.beat(report)
		w.set(api.FleetUpdate{RoomLifetimeMS: ms(10 * time.Second), DrainMS: ms(4 * time.Second)})
		w.pass(9999 * time.Millisecond)
		w.equal("before", []string{orders(w.beat(report)), w.free(anyRoom)}, []string{"", "m"})
		w.pass(1001 * time.Millisecond)
		for listed := range w.Rooms(ctx, arena) {
			w.equal("listed", drainText(listed.Drain), "lifetime 3000")
		}
		w.equal("an unchanged report", orders(w.beat(report)), "drain m lifetime 3000")
		w.pass(3 * time.Second)
		w.equal("at the end", []any{w.room("m").Placement, orders(w.beat(report))}, []any{api.PlacementSessionClosing, "close m lifetime"})
	})
}

func TestEmptyRoomClosesCountingFromItsLastSeat(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{EmptyTimeoutMS: ms(5 * time.Second), HoldMS: ms(6 * time.Second)})
		w.beat(api.Report{Name: "m", Capacity: 2})
		w.reserve(party("never comes"))
		w.pass(10999 * time.Millisecond)
		w.equal("before", w.room("m").Placement, api.PlacementOpen)
		w.advance(time.Millisecond)
		w.equal("events", w.story(), []string{"room.created m", "room.closing m empty"})
	})
}

func TestAuditLogMergesFleetsNewestFirst(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.loseReplies()
		w.beat(api.Report{Name: "m"})
		ops, kart := w.As(store.Caller{Actor: "ops"}), Fleet{Env: "dev", Name: "kart"}
		update := func(fleet Fleet) error {
			_, err := ops.UpdateFleet(ctx, fleet, api.FleetUpdate{HoldMS: ms(time.Second)})
			return err
		}
		for _, act := range []func() error{
			func() error { return ops.RemovePlayer(ctx, arena, "m", "p") },
			func() error { return update(kart) },
			func() error { return update(Fleet{Env: "prod", Name: "kart"}) },
			func() error { return ops.DrainRoom(ctx, arena, "m", api.RoomDrain{}) },
			func() error { return update(Fleet{Env: "dev", Name: "old"}) },
			func() error { return ops.DeleteFleet(ctx, Fleet{Env: "dev", Name: "old"}) },
			func() error { return ops.DeleteRoom(ctx, arena, "m") },
		} {
			w.must(act())
			time.Sleep(2 * time.Millisecond) // a stream's ids come from the real clock
		}
		w.refused(ops.DeleteRoom(ctx, arena, "none"), api.ErrRoomNotFound)
		var got []string
		for query := (api.AuditQuery{Limit: 2}); ; {
			page, err := w.Audit(ctx, "dev", query)
			w.must(err)
			for _, entry := range page.Entries {
				got = append(got, entry.Actor+" "+entry.Action+" "+entry.Target)
			}
			if page.NextCursor == nil {
				break
			}
			query.Cursor = *page.NextCursor
		}
		w.equal("log", got, []string{"ops room.delete arena/m", "ops fleet.delete old", "ops fleet.update old", "ops room.drain arena/m", "ops fleet.update kart", "ops player.remove arena/m/p"})
	})
}

func TestRedisReturnsToItsSizeWhenRoomsHaveEnded(t *testing.T) { // R7
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{ReconnectMS: ms(time.Second), RoomLifetimeMS: ms(20 * time.Second), DrainMS: ms(time.Second), EmptyTimeoutMS: ms(2 * time.Second)})
		w.advance(time.Hour)
		before, count := w.sizes(), 1000
		if w.url == "" {
			count = 160
		}
		report := func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Session: "s", Capacity: 8, Players: []string{"bot", fmt.Sprint("in", i)}, Attributes: map[string]string{"id": fmt.Sprint(i)}}
		}
		w.beatMany(count, report)
		for i := range count {
			r := report(i)
			seat, err := w.As(store.Caller{IdempotencyKey: r.Name}).Reserve(ctx, arena, inRoom(r.Name, people(r.Name+"-", 3)...))
			w.must(err)
			w.must(w.admit(seat))
			w.must(w.RemovePlayer(ctx, arena, r.Name, []string{"bot", seat.Tickets[1].Player}[i%2]))
			switch i % 8 {
			case 0:
				w.beat(api.Report{Name: r.Name, Phase: api.PhaseEnded, Result: []byte("1")})
			case 1:
				w.must(w.DeleteRoom(ctx, arena, r.Name))
			case 2:
				w.beat(api.Report{Name: r.Name, Session: "next", Capacity: 1})
			case 3:
				w.must(w.DrainRoom(ctx, arena, r.Name, api.RoomDrain{ClosesInMS: ms(time.Second)}))
			case 4:
				w.beat(api.Report{Name: r.Name, Capacity: 8})
			}
		}
		w.checkIndexes()
		w.advance(15 * time.Second)
		w.must(w.DeleteRoom(ctx, arena, "m5"))
		w.send(api.Beat{Instance: "rival", Rooms: []api.Report{{Name: "m6"}}})
		w.must(failure(w.DrainFleet(ctx, arena, api.FleetDrain{Instance: "rival", ClosesInMS: ms(time.Second)})))
		w.advance(time.Minute)
		w.advance(10 * time.Minute)
		after := w.sizes()
		// The count of bytes in the capped events is one more field.
		after[key("meta")]--
		w.equal("sizes", after, before)
	})
}
