//go:build linux

package hosting

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// idleTimeout is in ms. A held seat keeps each test's process until the test lets it go.
const idleTimeout = 200

// startOverheardAgent starts an agent behind a proxy. idleMS has the idle time of its one process,
// from the last report that usher has answered.
func (s *studio) startOverheardAgent() (idleMS *atomic.Int64) {
	s.t.Helper()
	usher, err := url.Parse(s.url)
	must.Do(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(usher)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	idleMS = new(atomic.Int64)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
		var report agentapi.Report
		if strings.HasSuffix(r.URL.Path, "/report") && json.Unmarshal(body, &report) == nil && len(report.Processes) == 1 {
			idleMS.Store(report.Processes[0].IdleMS)
		}
	}))
	s.t.Cleanup(proxy.Close)
	s.startAgent("--url", proxy.URL)
	return idleMS
}

// createTable makes the room "table" and holds a seat for Ann in one step, so that it is never idle in between.
func (s *studio) createTable() (room api.Room, ticket string) {
	s.t.Helper()
	seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Room: "table", Players: []string{"ann"}, Create: true})
	must.Do(s.t, err)
	return s.connect("table"), seats.Tickets[0].Ticket
}

func TestHeldSeatKeepsAnIdleProcessUntilTheHoldEnds(t *testing.T) {
	withAndWithoutSDK(t, func(t *testing.T, flags ...string) {
		s := newStudio(t)
		idleMS := s.startOverheardAgent()
		s.deploy(api.DeploymentRequest{Command: game(flags...), IdleTimeoutMS: ms(idleTimeout)})
		room, _ := s.createTable()
		testenv.Eventually(t, "the process to be reported as idle", func() bool { return idleMS.Load() > 2*idleTimeout })
		s.wantUntouched(room)

		// Bob's short hold takes the place of Ann's, and he never comes.
		s.set(api.FleetUpdate{HoldMS: ms(idleTimeout)})
		s.ticket("table", "bob")
		must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))
		s.awaitStop(room.Instance, api.StopIdle)
		if room := s.room("table"); room.Status != api.StatusSuspended || room.Players+room.Held > 0 {
			t.Errorf("the room is %s", show(room))
		}
	})
}

func TestReservationDuringAnIdleStopGetsANewProcessOnceTheOldHasEnded(t *testing.T) {
	withAndWithoutSDK(t, func(t *testing.T, flags ...string) {
		s := newStudio(t)
		s.startAgent()
		exit := s.newGate()
		s.deploy(api.DeploymentRequest{Command: exit.after(game(flags...)), IdleTimeoutMS: ms(idleTimeout), StopGraceMS: ms(never)})
		old, _ := s.createTable()
		defer exit.open("all")
		must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))
		s.awaitProcess(old.Instance, "the stop to begin", func(p api.Process) bool { return p.Status == api.ProcessStopping })

		seats, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Room: "table", Players: []string{"bob"}})
		must.Do(t, err)
		// A server with the SDK lets go of its room by confirming the suspension, and one without by ending.
		if hasSDK := len(flags) == 0; seats.Room.Instance == old.Instance || !hasSDK && seats.Room.Instance != "" {
			t.Fatalf("while %s stops, the ticket is for %s", old.Instance, show(seats.Room))
		}
		exit.open(old.Instance)
		s.awaitStop(old.Instance, api.StopIdle)
		s.join(s.connect("table"), seats.Tickets[0].Ticket)
	})
}

func TestUDPPacketsCountAsUseUntilTheyEnd(t *testing.T) {
	s := newStudio(t)
	idleMS := s.startOverheardAgent()
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), Transport: api.TransportUDP, IdleTimeoutMS: ms(idleTimeout)})
	room, ticket := s.createTable()
	ann := s.join(room, ticket)

	// An idle time only grows, unless a packet counts.
	testenv.Eventually(t, "the process to be reported as idle", func() bool { return idleMS.Load() > 5*idleTimeout })
	testenv.Eventually(t, "packets to count as use", func() bool {
		ann.ping()
		return idleMS.Load() < idleTimeout
	})

	must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))
	s.awaitStop(room.Instance, api.StopIdle)
	s.awaitStatus("table", api.StatusSuspended)
}
