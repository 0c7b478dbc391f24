package rooms

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/registry/api"
)

func TestSilentRoomIsStaleAt15SecondsAndGoneAt30(t *testing.T) {
	for name, wait := range map[string]func(*world, time.Duration){"reaper on time": (*world).advance, "reaper late": (*world).pass} {
		t.Run(name, func(t *testing.T) {
			eachWorld(t, func(_ *testing.T, w *world) {
				w.beat(api.Report{Name: "m", Session: "s", Capacity: 8})
				wait(w, 14999*time.Millisecond)
				w.equal("at 14.999 s", []any{w.room("m").Heartbeat, w.free(anyRoom)}, []any{api.HeartbeatFresh, "m"})
				wait(w, time.Millisecond)
				w.equal("at 15 s", []any{w.room("m").Heartbeat, w.room("m").Placement, w.free(anyRoom)}, []any{api.HeartbeatStale, api.PlacementOpen, ""})
				wait(w, 14999*time.Millisecond)
				w.room("m")
				wait(w, time.Millisecond)
				w.gone("m")

				w.beat(api.Report{Name: "m", Session: "s", Capacity: 8})
				w.equal("a room that comes back is new", w.room("m").CreatedAt.UnixMilli(), w.now.Load())
				w.equal("events", w.story(), []string{"room.created m", "room.stale m", "room.removed m silent", "room.created m"})
			})
		})
	}
}

func TestRoomThatBeatsWhileTheReaperWorksStays(t *testing.T) { // R3
	eachWorld(t, func(_ *testing.T, w *world) {
		report := func(i int) api.Report { return api.Report{Name: fmt.Sprintf("m%03d", i), Capacity: 8} }
		w.beatMany(250, report)
		created := w.room("m249").CreatedAt
		w.pass(29 * time.Second)
		pass, err := reaper.Sweep(ctx, w.store, w.pool, arena)
		w.must(err)
		w.equal("one pass leaves work", pass.Wait, time.Duration(0))
		// The reaper has marked the first stale, and has the last still before it.
		w.beat(report(0), report(249))
		w.advance(2 * time.Second)
		w.equal("rooms left", w.free(anyRoom), "m000 m249")
		w.equal("created_at", []api.Time{w.room("m000").CreatedAt, w.room("m249").CreatedAt}, []api.Time{created, created})
	})
}

func TestRemovalWaitsOneWindowAfterAnOutage(t *testing.T) { // R5
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "alive", Capacity: 8}, api.Report{Name: "dead", Capacity: 8})
		created := w.room("alive").CreatedAt
		w.must(w.RemovePlayer(ctx, arena, "alive", "cheat"))
		w.sweep()
		w.outage(90 * time.Second)
		w.equal("before any sweep", []any{w.room("dead").Heartbeat, w.free(anyRoom)}, []any{api.HeartbeatStale, ""})
		w.sweep()
		w.advance(29999 * time.Millisecond)
		w.beat(api.Report{Name: "alive", Capacity: 8})
		w.room("dead")
		w.advance(time.Millisecond)
		w.gone("dead")
		w.equal("alive", []any{w.room("alive").CreatedAt, w.free(anyRoom)}, []any{created, "alive"})
		w.refused(w.tryReserve(inRoom("alive", "cheat")), api.ErrRemovedFromRoom)
	})
}

func TestShorterWindowSparesAServerOnTheOldInterval(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		told, silent := api.Report{Name: "told", Capacity: 1}, api.Report{Name: "silent", Capacity: 1}
		w.beat(told, silent)
		w.set(api.FleetUpdate{BeatIntervalMS: ms(100 * time.Millisecond)})
		w.set(api.FleetUpdate{StaleAfterMS: ms(300 * time.Millisecond), RemoveAfterMS: ms(600 * time.Millisecond)})
		w.advance(5 * time.Second)
		w.equal("offered", w.free(anyRoom), "silent told")
		w.equal("interval", w.beat(told).NextBeatMS, int64(100))
		w.advance(300 * time.Millisecond)
		w.equal("offered", w.free(anyRoom), "")
		w.advance(300 * time.Millisecond)
		w.gone("told")
		w.gone("silent")
	})
}

func TestMassSilenceHoldsUpNobodyElse(t *testing.T) { // R8
	eachWorld(t, func(_ *testing.T, w *world) {
		silent := 100_000
		if w.url == "" || testing.Short() {
			silent = 1000
		}
		w.beatMany(silent, func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Capacity: 2, Players: people(fmt.Sprint(i), 1)}
		})
		alive := api.Report{Name: "zz-alive", Capacity: 9}
		w.pass(15 * time.Second)
		w.beat(alive)
		w.equal("reserved, with no reaper", w.reserve(party("p")).Room.Name, "zz-alive")
		w.equal("offered, with no reaper", w.free(anyRoom), "zz-alive")

		w.pass(15 * time.Second)
		passes := 0
		for more := true; more; passes++ {
			pass, err := reaper.Sweep(ctx, w.store, w.pool, arena)
			w.must(err)
			more = pass.Wait == 0
			w.beat(alive)
			w.equal("reserved between passes", w.reserve(party("p")).Room.Name, "zz-alive")
			w.equal("offered between passes", w.free(anyRoom), "zz-alive")
		}
		fleet, err := w.Fleet(ctx, arena)
		w.must(err)
		w.equal("rooms, and whether each pass was bounded", []any{fleet.Rooms, passes >= silent/200}, []any{1, true})
	})
}

func TestPassTakesFewerRoomsWhenTheyAreLarge(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beatMany(12, func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Players: people(fmt.Sprint(i, "-"), 500)}
		})
		w.pass(30 * time.Second)
		_, err := reaper.Sweep(ctx, w.store, w.pool, arena)
		w.must(err)
		fleet, _ := w.Fleet(ctx, arena)
		w.equal("players left after one pass", fleet.Players, 5000)
		w.sweep()
		w.gone("m11")
	})
}

func TestEventsAreCappedByTheirSize(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		result := []byte(`"` + strings.Repeat("x", 40<<10-2) + `"`)
		for round := range 20 {
			reports := make([]api.Report, 100)
			for i := range reports {
				reports[i] = api.Report{Name: "m", Session: fmt.Sprint(round, "-", i), Phase: api.PhaseEnded, Result: result}
			}
			w.beat(reports...)
		}
		kept := w.store.Client().XLen(ctx, key("events")).Val()
		if size := kept * int64(len(result)); size > 64<<20 || size < 60<<20 {
			w.t.Fatalf("%d events of 40 KiB are kept", kept)
		}
	})
}
