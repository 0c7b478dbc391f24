//go:build unix

package server

import (
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const shortWindows = `{"beat_interval_ms":300,"stale_after_ms":1000,"remove_after_ms":4000}`

func TestSilentRoomGoesAwayUnaided(t *testing.T) {
	t.Parallel()
	testenv.BothStores(t, func(t *testing.T, url string) {
		f := startFront(t, Config{RedisURL: url})
		f.do("PATCH "+fleet, shortWindows).is(200)
		before := f.log.String()
		f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
		testenv.Eventually(t, "the reaper", func() bool { return f.do("GET "+fleet+"/events", "").has("room.removed") })
		events := decode[api.EventPage](f.do("GET "+fleet+"/events", "")).Events
		if len(events) != 3 || events[1].At.Sub(events[0].At.Time) < time.Second || events[2].At.Sub(events[0].At.Time) < 4*time.Second {
			t.Fatalf("events: %+v", events)
		}
		if after := f.log.String(); after != before {
			t.Fatalf("a beat was logged: %s", after)
		}
	})
}

func TestRestartLosesNothingAndAWipeHealsWithTheNextBeat(t *testing.T) { // R4
	t.Parallel()
	server, keys := testenv.Redis(t), filepath.Join(t.TempDir(), "keys.json")
	key, err := auth.AddToFile(keys, api.KeyRequest{Name: "servers", Role: api.RoleServer, Env: "dev"})
	if err != nil {
		t.Fatal(err)
	}
	config := Config{RedisURL: server.URL(), KeysFile: keys}
	f := startFront(t, config)
	f.do("PATCH "+fleet, `{"max_rooms":9}`).is(200)
	f.as(key, "POST "+fleet+"/heartbeat", oneRoom).is(200)
	viewer := f.newKey(api.KeyRequest{Name: "v", Role: api.RoleViewer}).Key
	created := decode[api.Room](f.do("GET "+fleet+"/rooms/m", "")).CreatedAt
	f.stop()

	f = startFront(t, config)
	f.as(viewer, "GET "+fleet, "").is(200, `"max_rooms":9`)
	if room := decode[api.Room](f.do("GET "+fleet+"/rooms/m", "").is(200, "p1")); room.CreatedAt != created {
		t.Fatalf("created_at moved to %v", room.CreatedAt)
	}

	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	client.FlushAll(t.Context())
	client.ScriptFlush(t.Context())
	f.do("GET "+fleet+"/rooms/m", "").is(404)
	f.as(key, "POST "+fleet+"/heartbeat", oneRoom).is(200, `"errors":[]`)
	f.do("GET "+fleet+"/free-rooms", "").is(200, "arena/m")
	f.do("GET "+env+"/rooms", "").is(200, "arena/m")
}

func TestOurOutageIsNotTheirDeath(t *testing.T) { // R5
	t.Parallel()
	for _, fault := range []string{"Redis frozen", "Redis restarted", "no front end"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			server := testenv.Redis(t)
			f := startFront(t, Config{RedisURL: server.URL()})
			client := redis.NewClient(&redis.Options{Addr: server.Addr})
			defer client.Close()
			f.do("PATCH "+fleet, shortWindows).is(200)
			f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)

			away := func() {
				for until := time.Now().Add(12 * time.Second); time.Now().Before(until); time.Sleep(100 * time.Millisecond) {
					var callers sync.WaitGroup
					for _, line := range []string{"POST " + fleet + "/heartbeat", "POST " + fleet + "/heartbeat", "GET " + env + "/rooms", "GET /readyz"} {
						callers.Go(func() {
							if a := f.do(line, oneRoom); a.status != 503 || !a.has("unavailable") || a.header.Get("Retry-After") == "" {
								t.Errorf("%s: %d %s", line, a.status, a.body)
							}
						})
					}
					callers.Wait()
					f.as("", "GET /healthz", "").is(200)
				}
			}
			switch fault {
			case "Redis frozen":
				server.Process().Signal(syscall.SIGSTOP)
				away()
				server.Process().Signal(syscall.SIGCONT)
			case "Redis restarted":
				client.Save(t.Context())
				server.Kill()
				away()
				if err := server.Resume(); err != nil {
					t.Fatal(err)
				}
			default:
				f.stop()
				time.Sleep(12 * time.Second)
				f = startFront(t, Config{RedisURL: server.URL()})
			}

			testenv.Eventually(t, "the reaper to come first", func() bool {
				return f.do("GET "+fleet+"/events", "").has("room.stale") || f.do("GET "+fleet+"/free-rooms", "").has("arena/m")
			})
			f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
			if events := f.do("GET "+fleet+"/events", "").is(200); events.has("room.removed") {
				t.Fatalf("the room was removed: %s", events.body)
			}
			if lines := strings.Count(f.log.String(), "\n"); lines > 8 {
				t.Fatalf("the outage filled the log:\n%s", f.log)
			}
		})
	}
}

func TestSettingsWaitForAReplica(t *testing.T) {
	t.Parallel()
	master := testenv.Standalone(t)
	host, port, _ := strings.Cut(master.Addr, ":")
	replica := testenv.Standalone(t, "--replicaof", host, port)
	client := redis.NewClient(&redis.Options{Addr: master.Addr})
	defer client.Close()
	testenv.Eventually(t, "the replica", func() bool { return strings.Contains(client.Info(t.Context(), "replication").Val(), "state=online") })
	f := startFront(t, Config{RedisURL: master.URL()})
	testenv.Eventually(t, "a confirmed write", func() bool { return f.do("PATCH "+fleet, `{"max_rooms":1}`).status == 200 })

	replica.Process().Signal(syscall.SIGSTOP)
	f.do("PATCH "+fleet, `{"max_rooms":2}`).is(503, "replica")
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
}
