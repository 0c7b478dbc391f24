package rooms

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRefusedSettingsChangeNothing(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		for field, update := range map[string]api.FleetUpdate{
			"beat_interval_ms (15000) must be less": {BeatIntervalMS: ms(15 * time.Second)},
			"must not pass remove_after_ms":         {RemoveAfterMS: ms(14 * time.Second)},
			"beat_interval_ms: 99":                  {BeatIntervalMS: ms(99 * time.Millisecond)},
			"max_rooms":                             {MaxRooms: new(int64(-1))},
			`"colour" is not a setting`:             {Defaults: []string{"colour"}},
		} {
			_, err := w.UpdateFleet(ctx, arena, update)
			w.refused(err, api.ErrInvalidRequest, field)
		}
		w.equal("keys", w.sizes(), map[string]int64{})
	})
}

func TestSettingGoesBackToItsDefault(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.set(api.FleetUpdate{BeatIntervalMS: ms(time.Second), MaxRooms: new(int64(7))})
		w.set(api.FleetUpdate{Defaults: []string{"beat_interval_ms"}})
		fleet, err := w.Fleet(ctx, arena)
		w.must(err)
		w.equal("settings", []int64{fleet.BeatIntervalMS, fleet.MaxRooms}, []int64{5000, 7})
	})
}

func TestFleetIsDeletedOnlyWithoutRooms(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beatMany(250, func(i int) api.Report { return api.Report{Name: fmt.Sprint("m", i)} })
		w.refused(w.DeleteFleet(ctx, arena), api.ErrFleetInUse)
		w.pass(30 * time.Second)
		w.must(w.DeleteFleet(ctx, arena))
		_, err := w.Fleet(ctx, arena)
		w.refused(err, api.ErrNotFound)
		w.equal("keys", w.keys("*dev/arena*"), []string{})
		listed, err := w.store.Fleets(ctx, "")
		w.must(err)
		w.equal("directory", listed, []Fleet(nil))
	})
}

func TestEnvironmentsAreLimitedAndShareNothing(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		beat := func(env string) error {
			reply, err := w.Beat(ctx, Fleet{Env: env, Name: "arena"}, api.Beat{Instance: env, Rooms: []api.Report{{Name: "m"}}})
			w.equal("errors", len(reply.Errors), 0)
			return err
		}
		for i := range 100 {
			w.must(beat(fmt.Sprint("env", i)))
		}
		w.refused(beat("one-more"), api.ErrTooManyFleets, "100 environments")
		fleets, err := w.Fleets(ctx, "env1")
		w.must(err)
		w.equal("fleets of env1", []int{len(fleets), fleets[0].Rooms}, []int{1, 1})
	})
}

func TestNewerFormatIsRefused(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		w.beat(api.Report{Name: "m"})
		w.store.Client().HSet(ctx, key("meta"), "format", 3)
		_, err := w.Beat(ctx, arena, api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "m"}}})
		w.refused(err, api.ErrUnavailable, "format 3")

		w.store.Client().Set(ctx, "usher:{global}:format", 3, 0)
		if w.url != "" {
			if _, err := store.Open(ctx, store.Options{URL: w.url}); err == nil || !strings.Contains(err.Error(), "run a later usher") {
				t.Fatalf("opening gave %v", err)
			}
		}
	})
}

func TestEventsArePaged(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		w.beat(api.Report{Name: "a"}, api.Report{Name: "b"}, api.Report{Name: "c"})
		first, err := w.Events(ctx, arena, "0", 2)
		w.must(err)
		last, err := w.Events(ctx, arena, *first.NextCursor, 1)
		w.must(err)
		w.equal("pages", []any{first.Events[1].Room, last.Events[0].Room, last.NextCursor}, []any{"b", "c", (*string)(nil)})
		_, err = w.Events(ctx, arena, "yesterday", 0)
		w.refused(err, api.ErrInvalidRequest, "after")
	})
}
