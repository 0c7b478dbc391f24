package rooms

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/rooms/report"
	"github.com/usher-rooms/usher/internal/store/scripts"
	"github.com/usher-rooms/usher/registry/api"
)

func matches(count int) []api.Report {
	reports := make([]api.Report, count)
	for i := range reports {
		reports[i] = api.Report{Name: fmt.Sprint("m", i), Capacity: 8, Players: []string{fmt.Sprint("p", i)}}
	}
	return reports
}

// decoded returns how many reports of a beat were taken whole.
func (w *world) decoded(reports ...api.Report) uint64 {
	before := w.store.Counters().Decoded.Load()
	w.send(api.Beat{Instance: "pod", Region: "eu", Rooms: reports})
	return w.store.Counters().Decoded.Load() - before
}

func TestOnlyChangedReportsAreDecodedInAnyOrder(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		reports := matches(100)
		reports[7].Capacity, reports[7].Players = 300, people("crowd", 300)
		w.equal("at first", w.decoded(reports...), uint64(100))
		slices.Reverse(reports)
		w.equal("in another order", w.decoded(reports...), uint64(0))
		reports[3].Players, reports[60].Capacity = []string{"new"}, 9
		w.equal("with two changes", w.decoded(reports...), uint64(2))
		w.equal("afterwards", w.decoded(reports...), uint64(0))
		w.equal("the changes", []any{w.room("m96").Roster[0].Player, w.room("m39").Capacity}, []any{"new", 9})
		w.checkIndexes()
	})
}

func TestRoomThatIsLeftOutOrRefusedGoesStaleAmongItsNeighbours(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		// Each room has its turn, since one of them gives the group its id.
		for victim := range 4 {
			reports := matches(4)
			w.beat(reports...)
			reports[victim].Capacity = -1
			reports = slices.Delete(reports, (victim+1)%4, (victim+1)%4+1)
			for range 3 {
				w.advance(5 * time.Second)
				w.decoded(reports...)
			}
			for i := range 4 {
				want := int64(0)
				if i == victim || i == (victim+1)%4 {
					want = 15_000
				}
				room := w.room(fmt.Sprint("m", i))
				w.equal("the age of "+room.Name, []any{room.BeatAgeMS, room.Heartbeat == api.HeartbeatStale}, []any{want, want > 0})
			}
			w.checkIndexes()
		}
	})
}

func TestBeatIsTakenWhenItsGroupChangesBeforeEachCall(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		reports, other := matches(4), w.secondFrontEnd(t)
		other.beat(reports...)
		reports[0].Capacity = 9
		script, calls := redis.NewScript(scripts.Link("rooms/beat").Source).Hash(), 0
		w.addHook(hook(func(next redis.ProcessHook) redis.ProcessHook {
			return func(ctx context.Context, cmd redis.Cmder) error {
				if cmd.Name() == "evalsha" && cmd.Args()[1] == script {
					calls++
					w.must(other.DeleteRoom(ctx, arena, fmt.Sprint("m", calls)))
				}
				return next(ctx, cmd)
			}
		}))
		reply := w.send(api.Beat{Instance: "pod", Region: "eu", Rooms: reports})
		w.equal("commands", orders(reply), "close m1 deleted, close m2 deleted, close m3 deleted")
		w.equal("capacity and calls", []int{w.room("m0").Capacity, calls}, []int{9, 3})
	})
}

func TestChangedBeatTakesOneCallThroughEitherFrontEnd(t *testing.T) {
	eachWorld(t, func(t *testing.T, w *world) {
		reports, fronts := matches(5), []*world{w, w.secondFrontEnd(t)}
		calls := func() uint64 { return fronts[0].beats.Stats().Calls + fronts[1].beats.Stats().Calls }
		fronts[0].beat(reports...)
		fronts[1].beat(reports...)
		before := calls()
		for i := range reports {
			reports[i].Players = []string{"new"}
			fronts[i%2].beat(reports...)
			w.equal("the roster", w.room(reports[i].Name).Roster[0].Player, "new")
		}
		w.equal("calls", calls()-before, uint64(len(reports)))
	})
}

func TestBeatIsTakenWhenAnotherFrontEndTookTheOneBefore(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		reports := matches(3)
		w.beat(reports...)
		elsewhere := slices.Clone(reports)
		elsewhere[1].Players = []string{"passing"}
		_, err := newRegistry(w.store, w.reaper).Beat(ctx, arena, api.Beat{Instance: "pod", Region: "eu", Rooms: elsewhere})
		w.must(err)

		reports[0].Players = []string{"new"}
		w.equal("decoded", w.decoded(reports...), uint64(2))
		w.equal("rosters", []string{w.room("m0").Roster[0].Player, w.room("m1").Roster[0].Player}, []string{"new", "p1"})
		w.checkIndexes()
	})
}

func TestRivalsBeatInTheSameCallDoesNotTakeARoomIntoItsGroup(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		job := new(beatJob)
		for _, body := range []string{
			`{"instance":"pod","rooms":[{"name":"m","capacity":1},{"name":"m","capacity":2}]}`,
			`{"instance":"rival","rooms":[{"name":"m","capacity":3}]}`,
		} {
			beat := new(report.Beat)
			w.must(beat.Split([]byte(body)))
			for _, group := range beat.Groups() {
				job.updates = append(job.updates, groupUpdate{Update: beat.Update(&group, "")})
			}
		}
		w.must(w.beats.Do(ctx, arena, job, 1))
		w.pass(time.Second)
		reply := w.send(api.Beat{Instance: "rival", Rooms: []api.Report{{Name: "m", Capacity: 3}}})
		w.equal("errors", len(reply.Errors), 1)
		w.equal("stamps", w.store.Client().HKeys(ctx, key("beats")).Val(), []string{".m"})
	})
}

func TestGroupListsAreDroppedAtTheirSizeAndAge(t *testing.T) {
	var g groupLists
	list := strings.Repeat("x", 1<<20)
	for key := range uint64(200) {
		g.put(key, list)
	}
	if kept := len(g.recent) + len(g.old); kept > 2*listsBytes/len(list) || g.recent[199] == "" {
		t.Errorf("%d are kept", kept)
	}
	for range 2 {
		g.since = g.since.Add(-2 * listsFor)
		g.put(0, "new")
	}
	if kept := len(g.recent) + len(g.old); kept != 1 {
		t.Errorf("%d are kept after their time", kept)
	}
}
