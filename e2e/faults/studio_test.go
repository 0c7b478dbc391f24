//go:build linux

package faults

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	// These two are in the keys file, and so outlast the loss of Redis.
	serverKey = "the-server-key-of-these-tests"
	agentKey  = "the-agent-key-of-these-tests"
	// never is a time that no test lasts.
	never = time.Hour
	// patience is how long a test waits for what it has no promise about.
	patience = time.Minute
	// promised is the time within which a 503 comes, and within which usher recovers from overload.
	promised = 5 * time.Second
)

// studio is two front ends on one Redis.
type studio struct {
	*harness.Programs
	t      *testing.T
	ctx    context.Context
	dir    string
	fronts [2]*frontEnd
	// admin calls the second front end.
	admin *client.Client
	http  *fasthttp.Client
}

type frontEnd struct {
	*harness.Program
	// address stays the same through restarts.
	address string
	command []string
}

func newStudio(t *testing.T, redisURL string) *studio {
	t.Helper()
	return newStudioOf(t, binary("usher"), redisURL, redisURL)
}

// newStudioOf takes the program, and each front end's way to Redis.
func newStudioOf(t *testing.T, usher string, redisURLs ...string) *studio {
	t.Helper()
	s := &studio{t: t, ctx: context.WithoutCancel(t.Context()), dir: t.TempDir()}
	s.Programs = harness.NewPrograms(t)
	// A history must know of every attempt, so the client makes none of its own.
	s.http = &fasthttp.Client{MaxIdemponentCallAttempts: 1, MaxConnsPerHost: mostInFlight}
	t.Cleanup(s.http.CloseIdleConnections)
	keys := filepath.Join(s.dir, "keys.json")
	must.Do(t, os.WriteFile(keys, fmt.Appendf(nil, `{"version": 1, "keys": [
		{"name": "servers", "role": "server", "sha256": "%x"}, {"name": "pool", "role": "agent", "sha256": "%x"}]}`,
		sha256.Sum256([]byte(serverKey)), sha256.Sum256([]byte(agentKey))), 0o600))
	port := claimPort(t)
	for i := range s.fronts {
		address := fmt.Sprint("127.0.0.1:", port+i)
		s.fronts[i] = &frontEnd{address: address, command: []string{
			usher, "serve", "--listen", address, "--redis", redisURLs[i], "--keys-file", keys, "--data-dir", filepath.Join(s.dir, "serve"),
		}}
		s.start(s.fronts[i])
	}
	s.admin = s.client(1)
	return s
}

// claimPort returns the first of a few ports that Linux never hands out, so that none is taken while its server is down.
func claimPort(t *testing.T) (port int) {
	fmt.Sscan(strings.Split(harness.ClaimPorts(t), "-")[0], &port)
	return port
}

func (s *studio) start(f *frontEnd) {
	s.t.Helper()
	f.Program = s.Start([]string{"USHER_ADMIN_KEY=" + adminKey}, f.command[0], f.command[1:]...)
	f.Await(`"url":"http://`)
}

func (s *studio) client(front int) *client.Client {
	c, err := client.New(client.Options{URL: "http://" + s.fronts[front].address, Key: adminKey})
	must.Do(s.t, err)
	return c
}

// setWindows gives a fleet the time after which a silent room is stale and removed. Its seats never expire.
func (s *studio) setWindows(fleet string, window time.Duration) {
	s.t.Helper()
	_, err := s.admin.UpdateFleet(s.ctx, fleet, api.FleetUpdate{
		BeatIntervalMS: ms(beatInterval), StaleAfterMS: ms(window), RemoveAfterMS: ms(window), LostAfterMS: ms(window), HoldMS: ms(never), AdmitMS: ms(never),
	})
	must.Do(s.t, err)
}

// events returns all that a fleet has kept.
func (s *studio) events(fleet string) (all []api.Event) {
	s.t.Helper()
	for after := ""; ; after = all[len(all)-1].ID {
		page, err := s.admin.EventPage(s.ctx, fleet, after, 1000)
		if must.Do(s.t, err); len(page.Events) == 0 {
			return all
		}
		all = append(all, page.Events...)
	}
}

// crew is goroutines that end before the programs which they call.
type crew struct {
	sync.WaitGroup
	stopping atomic.Bool
}

func (s *studio) newCrew() *crew {
	c := new(crew)
	s.t.Cleanup(c.stop)
	return c
}

// repeat runs work again and again, with a pause after each time.
func (c *crew) repeat(pause time.Duration, work func(n int)) {
	c.Go(func() {
		for n := 0; !c.stopping.Load(); n++ {
			work(n)
			time.Sleep(pause)
		}
	})
}

// stop lets the work under way finish.
func (c *crew) stop() {
	c.stopping.Store(true)
	c.Wait()
}

func ms(d time.Duration) *int64 { return new(d.Milliseconds()) }

func show(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
