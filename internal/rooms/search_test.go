package rooms

import (
	"fmt"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func TestFreeRoomsFiltersAndOrders(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		ctf, duel := map[string]string{"mode": "ctf", "map": "a"}, map[string]string{"mode": "duel", "map": "a"}
		w.beat(
			api.Report{Name: "ten", Capacity: 10, Attributes: ctf}, api.Report{Name: "two", Capacity: 2, Attributes: duel},
			api.Report{Name: "full", Capacity: 1, Players: []string{"p"}}, api.Report{Name: "private", Capacity: 5, Private: true},
			api.Report{Name: "draining", Capacity: 5, Phase: api.PhaseDraining},
			api.Report{Name: "closed", Capacity: 5, Phase: api.PhaseSelfClosed},
			api.Report{Name: "closing", Capacity: 5, Phase: api.PhaseClosing},
		)
		w.send(api.Beat{Instance: "far", Region: "eu-2", Rooms: []api.Report{{Name: "nine", Capacity: 9, Attributes: ctf}}})
		for want, query := range map[string]api.FreeRoomsQuery{
			"two nine ten": {},
			"two nine":     {Limit: 2},
			"two ten":      {Region: "eu"},
			"nine ten":     {MinFree: 3},
			"ten":          {Region: "eu", Attributes: ctf},
			"two":          {Attributes: duel},
			"":             {Attributes: map[string]string{"mode": "ctf", "map": "b"}},
		} {
			w.equal(fmt.Sprintf("%+v", query), w.free(query), want)
		}
		w.equal("drain", w.room("draining").Drain, &api.Drain{Cause: api.DrainServer})
		w.equal("placements", []api.Placement{w.room("closed").Placement, w.room("closing").Placement},
			[]api.Placement{api.PlacementSelfClosed, api.PlacementSessionClosing})
	})
}

func TestSearchThatRunsOutOfWorkGoesOn(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		// Each attribute is common, no two rooms share a bucket, and only the last in the index has both.
		w.beatMany(3600, func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Capacity: 4, Attributes: map[string]string{"a": fmt.Sprint(i % 2), "b": fmt.Sprint(i % 2), "own": fmt.Sprint(i)}}
		})
		both := map[string]string{"a": "0", "b": "1"}
		w.beat(api.Report{Name: "needle", Capacity: 5, Attributes: both})
		w.equal("found", w.free(api.FreeRoomsQuery{Attributes: both}), "needle")
		rooms, err := w.FreeRooms(ctx, arena, api.FreeRoomsQuery{Limit: 1000})
		w.must(err)
		w.equal("a full page", len(rooms), 1000)
	})
}

func TestSearchDoesNotWalkRoomsThatAreAlike(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beatMany(7000, func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Capacity: 4, Attributes: map[string]string{"a": fmt.Sprint(i % 2), "b": fmt.Sprint(i % 2)}}
		})
		neither := api.FreeRoomsQuery{Attributes: map[string]string{"a": "0", "b": "1"}}
		w.free(neither) // which loads the script
		calls := w.countScripts()
		w.equal("found", w.free(neither), "")
		w.equal("script calls", calls.Load(), int64(1))
	})
}
