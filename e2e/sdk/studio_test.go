//go:build linux

package sdk

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	fleet    = "arena"
	// never is a time, in ms, that no test lasts.
	never = int64(600_000)
)

// studio is one usher, and the command of a game.
type studio struct {
	*harness.Programs
	t        *testing.T
	ctx      context.Context
	dir, url string
	admin    *client.Client
	command  []string
	// proxy stands between usher and an external game. meddle may take its requests, and pass them on.
	proxy  *httptest.Server
	meddle atomic.Pointer[meddler]
}

type meddler func(w http.ResponseWriter, r *http.Request, usher http.Handler)

// newStudio makes beats so rare that whatever arrives was sent at once.
func newStudio(t *testing.T, command []string) *studio {
	s := &studio{t: t, ctx: context.WithoutCancel(t.Context()), dir: t.TempDir(), command: command}
	must.Do(t, os.Chmod(filepath.Dir(s.dir), 0o755)) // for root's game servers
	var usher http.Handler
	s.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meddle := s.meddle.Load(); meddle != nil {
			(*meddle)(w, r, usher)
		} else {
			usher.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.proxy.Close)
	s.Programs = harness.NewPrograms(t)
	s.url = s.Start([]string{"USHER_ADMIN_KEY=" + adminKey}, binaries+"/usher",
		"serve", "--listen", "127.0.0.1:0", "--data-dir", s.dir+"/serve", "--webhook-allow-private").Await(`"url":"(http://[^"]+)"`)
	passOn := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(s.url)))
	passOn.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	usher, s.admin = passOn, must.Get(client.New(client.Options{URL: s.url, Key: adminKey}))
	s.set(api.FleetUpdate{BeatIntervalMS: new(never), StaleAfterMS: new(3 * never), RemoveAfterMS: new(6 * never), HoldMS: new(never), AdmitMS: new(never)})
	return s
}

func (s *studio) set(update api.FleetUpdate) {
	s.t.Helper()
	_, err := s.admin.UpdateFleet(s.ctx, fleet, update)
	must.Do(s.t, err)
}

func (s *studio) key(role api.Role) string {
	return must.Get(s.admin.CreateKey(s.ctx, api.KeyRequest{Name: fmt.Sprint(role, len(s.Started)), Role: role})).Key
}

// game is an external server.
type game struct {
	*harness.Program
	address string
}

// start runs the game with these variables alone.
func (s *studio) start(env ...string) *harness.Program {
	return s.Start(append([]string{"PORT=0"}, env...), s.command[0], s.command[1:]...)
}

func (s *studio) settings() []string {
	return []string{"USHER_URL=" + s.proxy.URL, "USHER_KEY=" + s.key(api.RoleServer), "USHER_FLEET=" + fleet, "USHER_PUBLIC_HOST=game.example", "USHER_PUBLIC_PORT=7777"}
}

// external returns once usher has the game's room.
func (s *studio) external(env ...string) game {
	s.t.Helper()
	p := s.start(append(s.settings(), env...)...)
	g := game{p, p.Await(`listening (\S+)`)}
	s.awaitRoom("the first beat", func(api.Room) bool { return true })
	return g
}

// startAgent stops the fleet's processes when the test ends.
func (s *studio) startAgent() {
	s.Start([]string{"USHER_KEY=" + s.key(api.RoleAgent), "PATH=" + os.Getenv("PATH")}, binaries+"/usher", "agent", "--url", s.url,
		"--data-dir", s.dir+"/agent", "--ports", harness.ClaimPorts(s.t), "--ping-listen", "127.0.0.1:0").Await("the agent is running")
	s.t.Cleanup(func() {
		s.admin.Deploy(s.ctx, fleet, api.DeploymentRequest{Command: []string{"true"}, Activate: api.ActivateNow}) // with none warm
		testenv.Eventually(s.t, "the processes to stop", func() bool { return harness.StopProcesses(s.ctx, s.admin) == nil })
	})
}

func (s *studio) awaitRoom(what string, wanted func(api.Room) bool) (room api.Room) {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Logf("the room is %+v", room)
		}
	}()
	testenv.Eventually(s.t, what, func() bool {
		var err error
		room, err = s.admin.Room(s.ctx, fleet, "match")
		return err == nil && wanted(room)
	})
	return room
}

// awaitInside waits until these players are connected, and no others.
func (s *studio) awaitInside(players ...string) api.Room {
	s.t.Helper()
	return s.awaitRoom(fmt.Sprint("the players ", players), func(room api.Room) bool {
		var inside []string
		for _, entry := range room.Roster {
			if entry.Seat == api.SeatConnected {
				inside = append(inside, entry.Player)
			}
		}
		slices.Sort(inside)
		return slices.Equal(inside, players) && room.Players == len(players)
	})
}

// awaitEnd returns the event with which a session was removed.
func (s *studio) awaitEnd(session string) (found api.Event) {
	s.t.Helper()
	testenv.Eventually(s.t, "the end of "+session, func() bool {
		page, _ := s.admin.EventPage(s.ctx, fleet, "", 1000)
		return slices.ContainsFunc(page.Events, func(e api.Event) bool {
			found = e
			return e.Type == api.EventRoomRemoved && e.Session == session
		})
	})
	return found
}

func (s *studio) reserve(party api.ReservationRequest) string {
	s.t.Helper()
	seats, err := s.admin.Reserve(s.ctx, fleet, party)
	must.Do(s.t, err)
	return seats.Tickets[0].Ticket
}

func (s *studio) ticket(player string) string {
	s.t.Helper()
	return s.reserve(api.ReservationRequest{Players: []string{player}, Room: "match"})
}

// socket is a player's connection. answer is the game's first line.
type socket struct {
	net.Conn
	t      *testing.T
	lines  *bufio.Scanner
	answer string
}

func (s *studio) knock(address, line string) *socket {
	s.t.Helper()
	conn, err := net.Dial("tcp", address)
	must.Do(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(2 * time.Minute))
	p := &socket{Conn: conn, t: s.t, lines: bufio.NewScanner(conn)}
	p.answer = p.ask(line)
	return p
}

func (s *studio) join(address, ticket string) *socket {
	s.t.Helper()
	p := s.knock(address, "join "+ticket)
	if !strings.HasPrefix(p.answer, "welcome") {
		s.t.Fatalf("the game answers %q", p.answer)
	}
	return p
}

func (p *socket) say(line string) {
	p.t.Helper()
	_, err := fmt.Fprintln(p, line)
	must.Do(p.t, err)
}

func (p *socket) ask(line string) string {
	p.t.Helper()
	p.say(line)
	p.lines.Scan()
	return strings.TrimSpace(p.lines.Text())
}

func (p *socket) awaitHangUp() {
	p.t.Helper()
	for p.lines.Scan() {
	}
	if os.IsTimeout(p.lines.Err()) {
		p.t.Fatal("the game did not hang up")
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s is %v, want %v", what, got, wanted)
	}
}
