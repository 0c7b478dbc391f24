package dashboard

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/plain"
	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	// never is a time, in ms, that no test lasts.
	never = 600_000
)

// scratch is a folder that lasts for all the tests.
var scratch string

func TestMain(m *testing.M) {
	plain.ShimMain()
	// These tests often wait, so more of them fit than there are cores. The command line still wins.
	flag.Set("test.parallel", "4")
	var err error
	if scratch, err = os.MkdirTemp("", "usher-dashboard"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer func() { closeBrowser() }()
	m.Run()
}

// studio is a front end of a test's own.
type studio struct {
	t   *testing.T
	ctx context.Context
	url string
	// admin calls the environment dev.
	admin *client.Client

	config server.Config
	server *server.Server
	fleets map[string]bool
}

// newStudio makes a test parallel. The store is the embedded one, unless an option changes that.
func newStudio(t *testing.T, options ...func(*server.Config)) *studio {
	// The browser may have to wait for other tests, which rooms that were beaten would not outlast.
	_, _ = startBrowser() // a page tells why there is none
	t.Helper()
	t.Parallel()
	// The test's own context ends before the clean-up, which calls the API.
	s := &studio{t: t, ctx: context.WithoutCancel(t.Context()), fleets: map[string]bool{}}
	s.config = server.Config{Listen: "127.0.0.1:0", AdminKey: adminKey, Log: zerolog.Nop()}
	for _, option := range options {
		option(&s.config)
	}
	s.start()
	t.Cleanup(s.stop)
	s.config.Listen, s.admin = strings.TrimPrefix(s.url, "http://"), s.client(adminKey, "dev")
	return s
}

// start runs the front end, and after stop does so at the same address.
func (s *studio) start() {
	s.t.Helper()
	started, err := server.Start(s.ctx, s.config)
	must.Do(s.t, err)
	s.server, s.url = started, started.URL
}

func (s *studio) stop() {
	if s.server != nil {
		// A browser opens connections ahead of need, which would be waited for.
		ctx, cancel := context.WithTimeout(s.ctx, 200*time.Millisecond)
		defer cancel()
		s.server.Stop(ctx)
		s.server = nil
	}
}

func (s *studio) client(key, env string) *client.Client {
	s.t.Helper()
	c, err := client.New(client.Options{URL: s.url, Key: key, Env: env})
	must.Do(s.t, err)
	return c
}

// key makes one that is named "the-ROLE". Its secret is its field Key.
func (s *studio) key(role api.Role) api.Key {
	s.t.Helper()
	key, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "the-" + string(role), Role: role})
	must.Do(s.t, err)
	return key
}

// set changes a fleet's settings. Until then no timer of it runs out, however slow the machine.
func (s *studio) set(fleet string, update api.FleetUpdate) {
	s.t.Helper()
	if !s.fleets[fleet] {
		s.fleets[fleet] = true
		s.set(fleet, api.FleetUpdate{StaleAfterMS: ms(never), RemoveAfterMS: ms(never), HoldMS: ms(never), AdmitMS: ms(never)})
	}
	_, err := s.admin.UpdateFleet(s.ctx, fleet, update)
	must.Do(s.t, err)
}

// beat reports rooms from the instance "server-1" in the region "eu".
func (s *studio) beat(fleet string, rooms ...api.Report) api.BeatReply {
	s.t.Helper()
	return s.beatFrom(fleet, "server-1", "eu", rooms...)
}

func (s *studio) beatFrom(fleet, instance, region string, rooms ...api.Report) api.BeatReply {
	s.t.Helper()
	if !s.fleets[fleet] {
		s.set(fleet, api.FleetUpdate{})
	}
	reply, err := s.admin.Beat(s.ctx, fleet, api.Beat{Instance: instance, Region: region, Rooms: rooms})
	must.Do(s.t, err)
	if len(reply.Errors) > 0 {
		s.t.Fatalf("the beat was refused: %+v", reply.Errors)
	}
	return reply
}

// reserve holds seats in a room.
func (s *studio) reserve(fleet, room string, players ...string) api.Reservation {
	s.t.Helper()
	reservation, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Room: room, Players: players})
	must.Do(s.t, err)
	return reservation
}

// report is that of a room whose players are named NAME-p1, NAME-p2 and so on.
func report(name string, players, capacity int) api.Report {
	room := api.Report{Name: name, Capacity: capacity}
	for i := range players {
		room.Players = append(room.Players, fmt.Sprintf("%s-p%d", name, i+1))
	}
	return room
}

func ms(n int64) *int64 { return &n }
