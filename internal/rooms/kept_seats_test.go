package rooms

import (
	"fmt"
	"testing"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// beatFor keeps a room fresh while time goes by.
func (w *world) beatFor(d time.Duration, report api.Report) {
	w.t.Helper()
	for ; d > 0; d -= 5 * time.Second {
		w.advance(5 * time.Second)
		w.beat(report)
	}
}

func TestAdmittedSeatStaysUntilTheServerCountsOrItIsFreed(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Session: "s", Capacity: 2}
		w.beat(report)
		w.must(w.admit(w.reserve(party("ada"))))
		w.must(w.admit(w.reserve(party("bo"))))
		w.beatFor(5*time.Minute, report)
		w.refused(w.tryReserve(inRoom("m", "cy")), api.ErrRoomFull)

		w.must(w.FreeSeat(ctx, arena, "m", "bo"))
		w.must(w.admit(w.reserve(inRoom("m", "cy"))))
		w.beatFor(5*time.Minute, report)
		w.equal("free seats", w.room("m").Free, 0)

		report.Players = []string{"ada"}
		w.beat(report)
		w.equal("seats once the server counts", w.seats("m"), [3]int{1, 0, 1})
	})
}

func TestServerThatReportsNoPlayersIsToldToKick(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Session: "s", Capacity: 1}
		w.beat(report)
		w.must(w.admit(w.reserve(party("ada"))))
		w.must(w.RemovePlayer(ctx, arena, "m", "ada"))
		for range 2 {
			w.equal("commands", orders(w.beat(report)), "kick m ada")
		}
		w.beatFor(20*time.Second, report)
		w.equal("commands after a stale window", orders(w.beat(report)), "")
	})
}

func TestAdmittedSeatComesBackWithARoomThatWentSilent(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		report := api.Report{Name: "m", Session: "s", Capacity: 1}
		w.beat(report)
		w.must(w.admit(w.reserve(party("ada"))))
		w.advance(time.Hour)
		w.gone("m")
		w.beat(report)
		w.refused(w.tryReserve(inRoom("m", "bo")), api.ErrRoomFull)

		report.Session = "next"
		w.beat(report)
		w.reserve(inRoom("m", "bo"))
	})
}

func TestCancellingFreesSeatsInAHostedRoomWithNoSDK(t *testing.T) {
	eachFarm(t, func(_ *testing.T, f *farm) {
		f.addAgent("a", "eu", 4)
		f.deploy(api.DeploymentRequest{Capacity: new(2), Activate: api.ActivateNow})
		f.openRoom("m")
		reservation := f.reserve(inRoom("m", "ada", "bo"))
		f.equal("free seats", f.room("m").Free, 0)
		f.must(f.FreeReservation(ctx, arena, reservation.ID))
		f.equal("seats", f.seats("m"), [3]int{0, 0, 2})
	})
}

func TestPlayerWhoIsInManyRoomsCountsOnceInEach(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		const rooms = 40
		w.beatMany(rooms, func(i int) api.Report {
			return api.Report{Name: fmt.Sprint("m", i), Session: "s", Capacity: 2, Players: []string{"bot"}}
		})
		for i := range rooms {
			name := fmt.Sprint("m", i)
			w.reserve(inRoom(name, "bot"))
			w.equal("the seats of "+name, w.seats(name), [3]int{1, 0, 1})
			w.reserve(inRoom(name, "bot", name))
			w.equal("the seats of "+name, w.seats(name), [3]int{1, 1, 0})
		}
	})
}

func TestServerThatCountsFromOneAgainIsToldWhyItIsIgnored(t *testing.T) {
	eachWorld(t, func(_ *testing.T, w *world) {
		send := func(seq uint64, session string, players ...string) api.BeatReply {
			return w.send(api.Beat{Instance: "pod", Seq: seq, Rooms: []api.Report{{Name: "m" + session, Session: session, Capacity: 4, Players: players}}})
		}
		send(90, "", "ada")
		// Also a report that has not changed.
		for _, reply := range []api.BeatReply{send(1, ""), send(2, "", "ada")} {
			w.equal("errors", len(reply.Errors), 1)
			w.refused(reply.Errors[0].Code.Errorf("%s", reply.Errors[0].Message), "out_of_order", "last, 90", "session")
		}
		w.equal("players", w.room("m").Players, 1)

		// Within a session, a beat that was overtaken loses nothing.
		send(90, "s", "ada")
		reply := send(89, "s")
		w.equal("errors and warnings", [2]int{len(reply.Errors), len(reply.Warnings)}, [2]int{0, 1})
	})
}
