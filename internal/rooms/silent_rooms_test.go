package rooms

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func TestRemovalAndDrainOutlastTheSilenceOfTheirMatch(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		for _, session := range []string{"s", ""} {
			report := api.Report{Name: "m" + session, Session: session, Capacity: 4, Players: []string{"cheat"}}
			w.beat(report)
			w.must(w.RemovePlayer(ctx, arena, report.Name, "cheat"))
			w.advance(time.Minute)
			w.gone(report.Name)
			w.equal("orders", orders(w.beat(report)), "kick "+report.Name+" cheat")
			report.Players = []string{}
			w.beat(report)
			w.refused(w.tryReserve(inRoom(report.Name, "cheat")), api.ErrRemovedFromRoom)

			w.must(w.DrainRoom(ctx, arena, report.Name, api.RoomDrain{}))
			w.advance(time.Minute)
			w.beat(report)
			w.equal("placement", w.room(report.Name).Placement, api.PlacementDraining)

			w.advance(time.Minute)
			report.Session = "next"
			w.beat(report)
			w.reserve(inRoom(report.Name, "cheat"))
		}
	})
}

func TestDeletedRoomWithNoSessionIsClosedWhenItsServerComesBack(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Capacity: 4}
		w.beat(report)
		w.advance(20 * time.Second)
		w.equal("heartbeat", w.room("m").Heartbeat, api.HeartbeatStale)
		w.must(w.DeleteRoom(ctx, arena, "m"))
		w.advance(time.Minute)
		for range 2 {
			w.equal("orders", orders(w.beat(report)), "close m deleted")
			w.gone("m")
		}

		// Once the server has ended it, the name is free for its next match.
		w.beat(api.Report{Name: "m", Phase: api.PhaseEnded})
		w.equal("orders", orders(w.beat(report)), "")
		w.room("m")
	})
}

func TestResultThatComesAfterTheRoomWasRemovedIsDeliveredOnce(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "silent", Capacity: 4}, api.Report{Name: "deleted", Session: "s", Capacity: 4})
		w.must(w.DeleteRoom(ctx, arena, "deleted"))
		w.advance(2 * time.Minute)
		for range 2 {
			w.beat(api.Report{Name: "silent", Phase: api.PhaseEnded, Result: json.RawMessage(`1`)},
				api.Report{Name: "deleted", Session: "s", Phase: api.PhaseEnded, Result: json.RawMessage(`2`)})
		}
		results := map[string]string{}
		for _, event := range w.events() {
			results[event.Room] += string(event.Result)
		}
		w.equal("results", results, map[string]string{"silent": "1", "deleted": "2"})
	})
}
