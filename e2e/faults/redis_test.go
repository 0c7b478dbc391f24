//go:build linux

package faults

import (
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestFrozenRedisGives503AndCostsNoRoom(t *testing.T) {
	parallel(t)
	redis := testenv.Standalone(t)
	s := newStudio(t, redis.URL())
	servers, match, _ := s.startRooms(s.fronts[0].address)
	unused, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "not yet looked up", Role: api.RoleViewer})
	must.Do(t, err)
	l := s.startLoad()

	l.through(1, func(int) {
		l.feels(func() {
			must.Do(t, redis.Process().Signal(syscall.SIGSTOP))
			defer redis.Process().Signal(syscall.SIGCONT)
			// The later requests meet the queues and the connections that the earlier ones have left.
			for range 3 {
				var asking sync.WaitGroup
				for front, r := range []request{
					beatOf(steadyFleet, steadyServer(0), steadyRooms(0)...),
					reservationOf(seatsFleet, api.ReservationRequest{Players: []string{"ann"}, Room: "none"}),
					onRoom("GET", steadyFleet, "steady-0-0", ""),
					onRoom("DELETE", seatsFleet, "none", "/players/ann"),
					onRoom("GET", hostedFleet, match.room.Name, "/connection"),
					{method: "GET", path: "/v1/envs/dev/rooms", key: unused.Key},
					{method: "GET", path: "/readyz"},
				} {
					// Only the long form has the machine to itself, and so can hold usher to a time.
					if long() {
						r.timeout = promised
					}
					asking.Go(func() {
						if a := s.send(front, r); a.status != 503 || !a.retryAfter {
							t.Errorf("%s %s: %s, with Retry-After: %t", r.method, r.path, a, a.retryAfter)
						}
					})
				}
				time.Sleep(window)
				asking.Wait()
				match.goesOn()
			}
		})
		time.Sleep(window + time.Second) // removal has then waited its one window
	})

	servers.wantRooms()
	match.isKnown()
	for _, fleet := range []string{steadyFleet, hostedFleet} {
		s.wantNone(fleet, api.EventRoomRemoved, api.EventProcessStopped)
	}
	l.holds("Redis frozen")
}

func TestRoomsAndProcessesComeBackToEmptiedRedis(t *testing.T) {
	parallel(t)
	redis := testenv.Standalone(t)
	s := newStudio(t, redis.URL())
	servers, match, agent := s.startRooms(s.fronts[0].address)
	games := agent.games("")

	must.Do(t, redis.Do("flushall").Err())
	must.Do(t, redis.Do("script", "flush").Err())
	// The very next beat brings back its rooms, whichever front end takes it.
	for i := range servers.taken {
		if a := s.send(i, beatOf(steadyFleet, steadyServer(i), steadyRooms(i)...)); !a.ok() {
			t.Errorf("the first beat got %s", a)
		}
	}
	servers.wantRooms()
	if fleet, err := s.admin.Fleet(s.ctx, steadyFleet); err != nil || fleet.StaleAfterMS == window.Milliseconds() {
		t.Fatalf("the settings should be lost: %s, %v", show(fleet), err)
	}

	match.isKnown()
	s.join(match.room.Name, "newcomer")
	if now := agent.games(""); len(games) != 1 || len(now) != 1 || now[0].PID != games[0].PID {
		t.Errorf("the games were %v, and are %v", games, now)
	}
	s.startLoad().holds("Redis emptied")
}

func TestFlushedScriptsFailNoRequest(t *testing.T) {
	parallel(t)
	redis := testenv.Standalone(t)
	s := newStudio(t, redis.URL())
	l := s.startLoad()
	must.Do(t, redis.Do("config", "resetstat").Err())

	l.through(100, func(int) {
		for range 5 {
			must.Do(t, redis.Do("script", "flush").Err())
			time.Sleep(100 * time.Millisecond)
		}
	})

	if !redis.Says("errorstat_NOSCRIPT", "info", "errorstats") {
		t.Error("Redis never missed a script")
	}
	if n := l.unanswered.Load(); n > 0 {
		t.Errorf("%d requests failed", n)
	}
	l.holds("scripts flushed")
}

func TestLostAndLateRepliesDoNothingTwice(t *testing.T) {
	parallel(t)
	link := newProxy(t, testenv.Standalone(t).Addr)
	s := newStudio(t, "redis://"+link.Listen)
	agent := s.startAgent(s.fronts[0].address)
	s.deployGame(api.CrashDestroy)
	l := s.startLoad()

	// A room without a name is made anew by each run of its script that does not know of the one before.
	maker, made := s.newCrew(), 0
	create := func() {
		if made < 12 {
			made++
			r := request{method: "POST", path: inFleet(hostedFleet, "/rooms"), body: api.RoomRequest{Region: region}, idempotencyKey: fmt.Sprint("room-", made)}
			maker.Go(func() { s.succeed(0, r) })
		}
	}
	l.through(3, func(int) {
		// The connection breaks where the reply should be, and usher's Redis client sends the script again.
		for i := range 10 {
			link.swallow("downstream")
			if i%5 == 0 {
				create()
			}
			time.Sleep(50 * time.Millisecond)
			link.heal()
			time.Sleep(150 * time.Millisecond)
		}
		// No reply comes, or it comes after usher has given up; then the caller sends the request again.
		l.feels(func() {
			link.swallow("downstream")
			create()
		})
		link.heal()
		l.work()
		l.feels(func() {
			link.spoil("downstream", "latency", `{"latency": 3000, "jitter": 1000}`)
			create()
		})
		link.heal()
	})

	maker.Wait()
	testenv.Eventually(t, "the games to start", func() bool { return len(agent.games("")) >= made })
	if fleet, err := s.admin.Fleet(s.ctx, hostedFleet); err != nil || fleet.Rooms != made || fleet.Processes != made || len(agent.games("")) != made {
		t.Errorf("%d rooms were asked for; %d games run, and the fleet is %s (%v)", made, len(agent.games("")), show(fleet), err)
	}
	l.holds("replies lost or late")
}
