package rooms

import (
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// commands returns those of the instance "pod" after a cursor, which it moves on.
func (w *world) commands(cursor *string, waitMS int) string {
	w.t.Helper()
	list, err := w.Commands(ctx, ctx, arena, "pod", *cursor, waitMS)
	w.must(err)
	*cursor = list.Cursor
	return orders(api.BeatReply{Commands: list.Commands})
}

func TestEachNewCommandComesOnceAndBeatsStillCarryIt(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		second, cursor, report := w.secondFrontEnd(t), "", api.Report{Name: "m", Capacity: 4, Players: []string{"a", "b"}}
		w.beat(report, api.Report{Name: "n", Capacity: 1})
		w.must(w.KickPlayer(ctx, arena, "m", "a"))
		w.equal("first", second.commands(&cursor, 0), "kick m a")
		w.equal("beat", orders(w.beat(report)), "kick m a")
		w.equal("again", second.commands(&cursor, 0), "")
		w.must(w.DrainRoom(ctx, arena, "n", api.RoomDrain{}))
		w.equal("drain", second.commands(&cursor, 0), "drain n operator")
		w.beat(api.Report{Name: "n", Capacity: 1, Phase: api.PhaseDraining})
		w.must(failure(w.UndrainRoom(ctx, arena, "n")))
		w.equal("undrain", second.commands(&cursor, 0), "undrain n")
		w.wipe()
		w.beat(report)
		w.must(w.DeleteRoom(ctx, arena, "m"))
		w.equal("after Redis lost all", second.commands(&cursor, 0), "close m deleted")
	})
}

func TestWaitingForCommandsCostsRedisNothing(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 4})
		var cursor string
		w.commands(&cursor, 1)
		calls := w.countScripts()
		w.equal("commands, and script calls", []any{w.commands(&cursor, 1200), calls.Load()}, []any{"", int64(0)})
		together(func() { w.equal("woken", w.commands(&cursor, 60_000), "close m deleted") }, func() { w.DeleteRoom(ctx, arena, "m") })
	})
}

func TestAnotherKeyReadsNoCommands(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		own, other := *w, *w
		own.Registry, other.Registry = w.As(store.Caller{KeyID: "own"}), w.As(store.Caller{KeyID: "other"})
		own.beat(api.Report{Name: "m", Capacity: 4, Players: []string{"a"}})
		w.must(w.KickPlayer(ctx, arena, "m", "a"))
		w.equal("commands", []string{other.commands(new(string), 0), own.commands(new(string), 0)}, []string{"", "kick m a"})
	})
}

func TestKickedPlayerLosesTheSeatAndMayComeBack(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{ReconnectMS: ms(time.Minute)})
		empty, inside := api.Report{Name: "m", Capacity: 1, Players: []string{}}, api.Report{Name: "m", Capacity: 1, Players: []string{"a"}}
		w.beat(empty)
		w.must(w.admit(w.reserve(party("a"))))
		w.must(w.KickPlayer(ctx, arena, "m", "a"))
		w.equal("once the server lists them", orders(w.beat(inside)), "kick m a")
		w.beat(empty)
		w.equal("seats", w.seats("m"), [3]int{0, 0, 1})
		w.must(w.admit(w.reserve(party("a"))))
		w.equal("after coming back", orders(w.beat(inside)), "")
	})
}

func TestRemovalIsUndone(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Capacity: 4, Players: []string{"in"}}
		w.beat(report)
		for _, player := range []string{"in", "out"} {
			w.must(w.RemovePlayer(ctx, arena, "m", player))
		}
		for _, player := range []string{"in", "out"} {
			for _, want := range []bool{true, false} {
				undone, err := w.RestorePlayer(ctx, arena, "m", player)
				w.equal("undone", []any{undone, err}, []any{want, nil})
			}
			w.checkIndexes()
		}
		w.equal("commands", orders(w.beat(report)), "")
		w.reserve(party("in", "out"))
	})
}
