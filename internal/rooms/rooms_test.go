package rooms

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/registry/api"
)

const overAPage = 1200

// listsAsRead checks that the list has each room once, and that a sample of them is as when read alone.
func (w *world) listsAsRead(when string) {
	w.t.Helper()
	listed := map[string]api.Room{}
	for room, err := range w.Rooms(ctx, arena) {
		w.must(err)
		w.equal("listed before", listed[room.Name].Name, "")
		listed[room.Name] = room
	}
	w.equal("rooms "+when, len(listed), overAPage)
	for i := range 12 {
		alone := w.room(fmt.Sprint("m", i))
		alone.Roster = nil
		w.equal("a room "+when, listed[alone.Name], alone)
	}
}

func TestListedRoomsAreAsWhenReadAloneWithNoReaper(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Capacity: 4, Attributes: map[string]string{"mode": fmt.Sprint(i % 3)}}
		}
		w.beatMany(overAPage, report)
		w.must(w.DrainRoom(ctx, arena, "m1", api.RoomDrain{ClosesInMS: ms(10 * time.Second)}))
		w.pass(9 * time.Second)
		w.listsAsRead("before any deadline")

		w.beatMany(6, report)
		w.pass(time.Second)
		w.listsAsRead("when a timer is due")
		w.pass(5 * time.Second)
		w.listsAsRead("when most are stale")

		w.beatMany(12, report)
		w.must(w.store.Client().HSet(ctx, key("meta"), "room_lifetime_ms", 12_000, "review", "0").Err())
		w.listsAsRead("before new settings have reached them")
		w.sweep()
		w.listsAsRead("after the reaper")
	})
}

// afterScan calls change each time that a page of records has been read.
type afterScan struct{ change func() }

func (afterScan) DialHook(next redis.DialHook) redis.DialHook { return next }

func (afterScan) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h afterScan) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if cmd.Name() == "hscan" {
			h.change()
		}
		return err
	}
}

func TestRoomThatChangesWhileItIsListedIsShownWhole(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.beat(api.Report{Name: "grows", Capacity: 1}, api.Report{Name: "ends"}, api.Report{Name: "stays"})
		w.pass(time.Second)
		w.addHook(afterScan{func() {
			reports := []api.Report{{Name: "grows", Capacity: 2}, {Name: "ends", Phase: api.PhaseEnded}}
			if _, err := w.Beat(ctx, arena, api.Beat{Instance: "pod", Region: "eu", Rooms: reports}); err != nil {
				t.Error(err)
			}
		}})
		got := map[string]string{}
		for room, err := range w.Rooms(ctx, arena) {
			w.must(err)
			got[room.Name] = fmt.Sprint(room.Capacity, room.BeatAgeMS)
		}
		w.equal("capacity and age", got, map[string]string{"grows": "2 0", "stays": "0 1000"})
	})
}
