package rooms

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/report"
	"github.com/usher-rooms/usher/internal/store"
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

func TestBeatIsTakenWhenItsGroupChangesBetweenTheTwoScripts(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		reports := matches(3)
		w.beat(reports...)
		reports[0].Capacity = 9
		run := new(beatRun)
		w.must(run.beat.Split(fmt.Append(nil, store.JSON(api.Beat{Instance: "pod", Region: "eu", Rooms: reports}))))
		groups, _ := run.beat.Groups()
		w.must(w.touch(ctx, arena, run, groups))

		w.must(w.DeleteRoom(ctx, arena, "m1"))
		w.must(w.sendReports(ctx, arena, run, run.touch.missed))
		w.equal("commands", orders(run.reply()), "close m1 deleted")
		w.equal("capacity", w.room("m0").Capacity, 9)
		w.checkIndexes()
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
		job := new(reportJob)
		for _, body := range []string{
			`{"instance":"pod","rooms":[{"name":"m","capacity":1},{"name":"m","capacity":2}]}`,
			`{"instance":"rival","rooms":[{"name":"m","capacity":3}]}`,
		} {
			beat := new(report.Beat)
			w.must(beat.Split([]byte(body)))
			groups, loose := beat.Groups()
			for _, group := range slices.Concat(groups, loose) {
				job.changes = append(job.changes, beat.Change(&group, ""))
			}
		}
		w.must(w.runReports(ctx, arena, []*reportJob{job}))
		w.pass(time.Second)
		reply := w.send(api.Beat{Instance: "rival", Rooms: []api.Report{{Name: "m", Capacity: 3}}})
		w.equal("errors", len(reply.Errors), 1)
		w.equal("stamps", w.store.Client().HKeys(ctx, key("beats")).Val(), []string{".m"})
	})
}

func TestGuessesAreDroppedAtTheirSizeAndAge(t *testing.T) {
	var g guesses
	list := strings.Repeat("x", 1<<20)
	for key := range uint64(200) {
		g.remember(key, list)
	}
	if kept := len(g.recent) + len(g.old); kept > 2*guessesBytes/len(list) || g.recent[199] == "" {
		t.Errorf("%d are kept", kept)
	}
	for range 2 {
		g.since = g.since.Add(-2 * guessesFor)
		g.remember(0, "new")
	}
	if kept := len(g.recent) + len(g.old); kept != 1 {
		t.Errorf("%d are kept after their time", kept)
	}
}
