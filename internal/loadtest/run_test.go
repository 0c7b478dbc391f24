package loadtest

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/registry/api"
)

func TestEachScenarioPassesAndLeavesOtherEnvironmentsAlone(t *testing.T) {
	t.Parallel()
	own := map[Scenario][]string{Rush: {checkSeats}, Silence: {checkSeats, checkNotOffered, checkRemoved}, Reconnect: {checkBack}}
	for _, scenario := range Scenarios {
		t.Run(string(scenario), func(t *testing.T) {
			o, admin := small(t, scenario)
			switch scenario {
			case Silence:
				o.staleAfter = 4 * time.Second
			case Ramp:
				o.Duration = 150 * time.Millisecond
			}
			hour := time.Hour.Milliseconds()
			admin.UpdateFleet(t.Context(), fleetName(0), api.FleetUpdate{StaleAfterMS: &hour, RemoveAfterMS: &hour})
			admin.Beat(t.Context(), fleetName(0), neighbour)

			report := play(t.Context(), t, o, admin)
			for _, name := range append(own[scenario], checkPresent, checkFresh) {
				wantCheck(t, report, name, true, "")
			}
			for _, name := range o.Operations() {
				if op, found := report.Operation(name); !found || op.Failed() > 0 {
					t.Errorf("%s: %d requests, errors %v", name, op.Count, op.Errors)
				}
			}
			if report.RoomsHeld != o.Rooms && scenario != Silence || report.Interrupted {
				t.Errorf("held %d rooms, interrupted %v, steps %+v", report.RoomsHeld, report.Interrupted, report.Steps)
			}
			if room, err := admin.Room(t.Context(), fleetName(0), "match-000000"); err != nil || room.Session != "real" || room.Free != 8 {
				t.Errorf("the neighbour is %+v, %v", room, err)
			}
			if text, _ := json.Marshal(report); bytes.Contains(text, []byte(o.Key)) {
				t.Error("the report has the key")
			}
		})
	}
}

func TestStalledServersLatencyCountsForEveryBeatThatWasDue(t *testing.T) {
	o, admin := small(t, Steady)
	o.Connections, o.Duration = 1, 1500*time.Millisecond
	var stall sync.RWMutex
	var once sync.Once
	o.OnProgress = func(p Progress) {
		if p.Phase == Measuring {
			once.Do(func() { stall.Lock(); time.AfterFunc(o.Duration, stall.Unlock) })
		}
	}
	between(t, &o, func(w http.ResponseWriter, _ *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
		stall.RLock()
		defer stall.RUnlock()
		usher(w, body)
	})
	// Only one request met the stall, so a tool that waited for answers would show it in no median.
	if beat, _ := play(t.Context(), t, o, admin).Operation("beat"); beat.Count < 170 || beat.Latency.P50 < 400 {
		t.Errorf("%d beats, with %+v", beat.Count, beat.Latency)
	}
}

func TestBeatsThatAreNeverAnsweredOrSentCountAsFailed(t *testing.T) {
	o, admin := small(t, Steady)
	o.Connections, o.timeout = 1, 2*time.Second
	var deaf atomic.Bool
	o.OnProgress = func(p Progress) { deaf.Store(p.Phase == Measuring) }
	between(t, &o, func(w http.ResponseWriter, r *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
		if deaf.Load() && isBeatOf(body, "") {
			<-r.Context().Done()
			return
		}
		usher(w, body)
	})
	beat, _ := play(t.Context(), t, o, admin).Operation("beat")
	if beat.Count < 70 || beat.Failed() != beat.Count || beat.Errors["not_sent"] == 0 || beat.Latency.P50 < 2000 {
		t.Errorf("%d beats, errors %v, %+v", beat.Count, beat.Errors, beat.Latency)
	}
}

func TestRunFailsAgainstServerThatDropsRooms(t *testing.T) {
	o, admin := small(t, Steady)
	between(t, &o, func(w http.ResponseWriter, _ *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
		usher(w, regexp.MustCompile(`\{"name":"match-000006".*?\}\},`).ReplaceAll(body, nil))
	})
	wantCheck(t, play(t.Context(), t, o, admin), checkPresent, false, "usher counted")
}

func TestRunFailsAgainstServerThatAltersRooms(t *testing.T) {
	o, admin := small(t, Steady)
	between(t, &o, func(w http.ResponseWriter, _ *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
		usher(w, bytes.Replace(body, []byte("user-000006-1"), []byte("somebody"), 1))
	})
	wantCheck(t, play(t.Context(), t, o, admin), checkPresent, false, "match-000006 is not as")
}

func TestRunFailsAgainstServerThatLetsRoomsGoStaleForAWhile(t *testing.T) {
	o, admin := small(t, Steady)
	o.staleAfter, o.Duration = time.Second, 2500*time.Millisecond
	var until atomic.Int64
	between(t, &o, func(w http.ResponseWriter, _ *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
		if isBeatOf(body, "pod-000001") && !until.CompareAndSwap(0, time.Now().UnixMilli()+1700) && time.Now().UnixMilli() < until.Load() {
			pretendToTake(w)
			return
		}
		usher(w, body)
	})
	wantCheck(t, play(t.Context(), t, o, admin), checkFresh, false, "")
}

func TestRunFailsAgainstServerThatSellsASeatTwice(t *testing.T) {
	t.Parallel()
	for detail, lie := range map[string]func(got *api.Reservation){
		"the same ticket": func(got *api.Reservation) { got.Tickets[0].Ticket = "golden" },
		// These rooms are alike, so each answer is right but for the number of seats.
		"were held": func(got *api.Reservation) {
			room, _, _ := (&farm.Farm{Rooms: 1 << 20}).Parse(got.Room.Name)
			got.Room.Name = farm.Name(room%3, 0)
		},
	} {
		t.Run(detail, func(t *testing.T) {
			o, admin := small(t, Rush)
			o.Rooms, o.RoomsPerBeat, o.Fleets, o.Interval, o.staleAfter = 900, 900, 1, 500*time.Millisecond, 15*time.Second
			between(t, &o, func(w http.ResponseWriter, r *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
				if !strings.HasSuffix(r.URL.Path, "/reservations") {
					usher(w, body)
					return
				}
				var got api.Reservation
				honest := httptest.NewRecorder()
				if usher(honest, body); json.Unmarshal(honest.Body.Bytes(), &got) == nil && len(got.Tickets) > 0 {
					lie(&got)
				}
				json.NewEncoder(w).Encode(got)
			})
			wantCheck(t, play(t.Context(), t, o, admin), checkSeats, false, detail)
		})
	}
}

func TestRampEndsAtTheFirstStepThatFails(t *testing.T) {
	o, admin := small(t, Ramp)
	o.Rooms, o.Duration = 50, 300*time.Millisecond
	var filled atomic.Bool
	between(t, &o, func(w http.ResponseWriter, _ *http.Request, body []byte, usher func(http.ResponseWriter, []byte)) {
		if isBeatOf(body, "pod-000002") && filled.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		usher(w, body)
	})
	report := play(t.Context(), t, o, admin)
	if report.RoomsHeld != 10 || len(report.Steps) != 3 || !strings.Contains(report.Steps[2].Detail, "requests failed") {
		t.Errorf("held %d in %+v", report.RoomsHeld, report.Steps)
	}
	wantCheck(t, report, checkPresent, true, "all 10 rooms")
}

func TestCancellingCleansUpAndReports(t *testing.T) {
	t.Parallel()
	for _, scenario := range []Scenario{Rush, Hosted} {
		for _, phase := range []Phase{Filling, Measuring} {
			t.Run(string(scenario)+" "+string(phase), func(t *testing.T) {
				o, admin := small(t, scenario)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				o.Duration = time.Hour
				o.OnProgress = func(p Progress) {
					if p.Phase == phase {
						time.AfterFunc(5*time.Millisecond, cancel)
					}
				}
				if report := play(ctx, t, o, admin); !report.Interrupted || len(failedOf(report.Checks...)) > 0 {
					t.Errorf("interrupted %v, checks %+v", report.Interrupted, report.Checks)
				}
			})
		}
	}
}

func TestWrongURLKeyOrRoleStopsBeforeAnyLoad(t *testing.T) {
	o, admin := small(t, Steady)
	viewer, _ := admin.CreateKey(t.Context(), api.KeyRequest{Name: "viewer", Role: api.RoleViewer})
	confined, _ := admin.CreateKey(t.Context(), api.KeyRequest{Name: "confined", Role: api.RoleAdmin, Env: "dev"})
	for _, c := range [][3]string{
		{o.URL + "/elsewhere", o.Key, "no usher is ready"}, {o.URL, "wrong", "unauthorized"},
		{o.URL, viewer.Key, "takes an admin key"}, {o.URL, confined.Key, "not confined"},
	} {
		o.URL, o.Key = c[0], c[1]
		if report, err := Run(t.Context(), o); report != nil || err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("want %q, got %v", c[2], err)
		}
	}
	if envs, err := admin.Envs(t.Context()); len(envs) > 0 || err != nil {
		t.Errorf("it made %+v, %v", envs, err)
	}
}
