//go:build linux

package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// These are the five mistakes of plumbing that is written by hand.

func TestNextMatchOfANameHasANewSessionAndTakesNoOldTicket(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g := s.external()
		ada, old := s.join(g.address, s.ticket("ada")), s.ticket("bo")
		first := s.awaitInside("ada")

		// Until this beat arrives, usher would still accept the old match's ticket.
		held, release := make(chan struct{}, 100), make(chan struct{})
		s.meddle.Store(new(meddler(func(w http.ResponseWriter, r *http.Request, usher http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/heartbeat") {
				held <- struct{}{}
				<-release
			}
			usher.ServeHTTP(w, r)
		})))
		ada.say(`end {"winner":"ada"}`)
		<-held
		time.AfterFunc(300*time.Millisecond, func() { close(release) })
		want(t, "the answer to the old ticket", strings.Fields(s.knock(g.address, "join "+old).answer)[0], "refused")

		want(t, "the result", string(s.awaitEnd(first.Session).Result), `{"winner":"ada"}`)
		s.awaitRoom("the next match", func(room api.Room) bool { return room.Session != first.Session && room.Players == 0 })
		s.join(g.address, s.ticket("bo"))
	})
}

func TestWarmProcessLearnsItsRoomBeforeItsFirstPlayer(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		s.set(api.FleetUpdate{BeatIntervalMS: new(int64(200))})
		s.startAgent()
		must.Get(s.admin.Deploy(s.ctx, fleet, api.DeploymentRequest{Command: s.command, Warm: map[string]int{"local": 1}}))
		// A room with a config goes to a warm process only once that has beaten.
		var room api.Room
		testenv.Eventually(t, "a room in a process that was warm", func() bool {
			s.admin.DeleteRoom(s.ctx, fleet, "match")
			warm, _ := s.admin.ProcessPage(s.ctx, fleet, api.ProcessesQuery{Status: "running"})
			for _, p := range warm.Processes {
				if p.Warm {
					room, _ = s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Name: "match", Region: "local", Config: json.RawMessage(`{"map":"döcks"}`)})
					return room.Instance == p.ID
				}
			}
			return false
		})
		ticket := s.ticket("ada")
		where := must.Get(s.admin.Connection(s.ctx, fleet, "match", time.Minute))
		ada := s.join(fmt.Sprint(where.Host, ":", where.Port), ticket)
		want(t, "the config", ada.ask("config"), `config {"map":"döcks"}`)
		s.awaitInside("ada")

		must.Do(t, s.admin.UpdateRoom(s.ctx, fleet, "match", api.RoomUpdate{Config: json.RawMessage(`{"map":"mill"}`)}))
		testenv.Eventually(t, "the new config", func() bool { return ada.ask("config") == `config {"map":"mill"}` })

		must.Do(t, s.admin.SuspendRoom(s.ctx, fleet, "match"))
		testenv.Eventually(t, "the process to stop", func() bool {
			return must.Get(s.admin.Process(s.ctx, fleet, room.Instance)).Status == api.ProcessStopped
		})
		log := string(must.Get(io.ReadAll(must.Get(s.admin.Logs(s.ctx, fleet, room.Instance, api.LogsQuery{})))))
		if strings.Count(log, `open match {"map":"döcks"}`) != 1 || strings.Count(log, "saved match") != 1 || strings.Contains(log, "error") {
			t.Errorf("the game should have opened the room, and saved it:\n%s", log)
		}
		where = must.Get(s.admin.Connection(s.ctx, fleet, "match", time.Minute))
		want(t, "the config after a wake", s.join(fmt.Sprint(where.Host, ":", where.Port), s.ticket("ada")).ask("config"), `config {"map":"mill"}`)
	})
}

func TestSlowBeatIsNeverOvertaken(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		ada := s.join(s.external().address, s.ticket("ada"))
		s.awaitInside("ada")
		var underWay, beats atomic.Int64
		var lastSeq atomic.Uint64
		s.meddle.Store(new(meddler(func(w http.ResponseWriter, r *http.Request, usher http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/heartbeat") {
				body, beat := must.Get(io.ReadAll(r.Body)), api.Beat{}
				json.Unmarshal(body, &beat)
				if r.Body = io.NopCloser(bytes.NewReader(body)); underWay.Add(1) > 1 || lastSeq.Swap(beat.Seq) >= beat.Seq {
					t.Errorf("beat %d went beside another, or out of order", beat.Seq)
				}
				time.Sleep(300 * time.Millisecond)
				underWay.Add(-1)
				beats.Add(1)
			}
			usher.ServeHTTP(w, r)
		})))
		round := 0
		for ; beats.Load() < 3 && round < 3000; time.Sleep(20 * time.Millisecond) {
			round++
			ada.say(fmt.Sprint("set round ", round))
		}
		s.awaitRoom("the last change", func(room api.Room) bool { return room.Attributes["round"] == fmt.Sprint(round) })
	})
}

func TestAdmissionWhoseAnswerIsLostStillLetsItsPlayerIn(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g, ticket := s.external(), s.ticket("ada")
		var tries atomic.Int64
		s.meddle.Store(new(meddler(func(w http.ResponseWriter, r *http.Request, usher http.Handler) {
			if !strings.HasSuffix(r.URL.Path, "/admit") || tries.Add(1) > 2 {
				usher.ServeHTTP(w, r)
				return
			}
			if usher.ServeHTTP(httptest.NewRecorder(), r); tries.Load() == 1 {
				panic(http.ErrAbortHandler)
			}
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
		})))
		s.join(g.address, ticket)
		want(t, "the number of tries", tries.Load(), 3)
		want(t, "the answer to the same ticket", s.knock(g.address, "join "+ticket).answer, "refused ticket_used")
	})
}

func TestOldSocketThatClosesLateLeavesAReconnectedPlayerSeated(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, s *studio) {
		g := s.external()
		old := s.join(g.address, s.reserve(api.ReservationRequest{Players: []string{"ada"}, Team: []string{"red"}}))
		s.awaitInside("ada")
		s.set(api.FleetUpdate{AdmitMS: new(int64(100))}) // or usher would keep the seat for the new socket by itself
		again := s.join(g.address, s.ticket("ada"))
		old.Close()
		g.Await("left ada")
		again.say("set after the-close")
		room := s.awaitRoom("a later beat", func(room api.Room) bool { return room.Attributes["after"] == "the-close" })
		want(t, "the number on red", room.Teams["red"].Players, 1)
		s.awaitInside("ada")
		again.Close()
		s.awaitInside()
	})
}
