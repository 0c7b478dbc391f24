package rooms

import (
	"fmt"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func TestDrainOfAnInstanceReachesAllItsRoomsAndOpensNoOthers(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beatMany(2000, func(i int) api.Report { return api.Report{Name: fmt.Sprint("other-", i), Capacity: 2} })
		// Their names do not fit the instance's own field.
		crowded := api.Beat{Instance: "crowded", Region: "us"}
		for i := range 150 {
			crowded.Rooms = append(crowded.Rooms, api.Report{Name: fmt.Sprint("a-room-with-a-long-name-", i), Capacity: 2})
		}
		w.send(crowded)
		w.sweep()
		_, err := w.DrainFleet(ctx, arena, api.FleetDrain{Instance: "crowded"})
		w.must(err)
		passes := w.countScripts()
		w.sweep()
		w.equal("whether a few passes did", passes.Load() <= 3, true)
		w.equal("in the index", w.store.Client().ZCard(ctx, key("free_rooms")).Val(), int64(2000))
		w.equal("told", strings.Count(orders(w.send(crowded)), "drain "), 150)
	})
}

func TestRoomsRecordDoesNotGrowWithItsRemovals(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "m", Capacity: 2, Players: []string{"ada"}})
		size := func(removals []string) int {
			for _, player := range removals {
				w.must(w.RemovePlayer(ctx, arena, "m", player))
			}
			return len(w.store.Client().HGet(ctx, key("rooms"), "m").Val())
		}
		w.equal("the record's size", size(people("early", 100)), size(people("late", 200)))
		w.refused(w.tryReserve(inRoom("m", "early0")), api.ErrRemovedFromRoom)
		w.refused(w.tryReserve(party("late199")), api.ErrNoRoom)
	})
}
