//go:build linux

package hosting

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	// agentKey is in the keys file, and so outlasts the loss of Redis.
	agentKey = "the-agent-key-of-these-tests"
	fleet    = "guess"
	region   = "local"
	// never is a time, in ms, that no test lasts.
	never = 600_000
)

// studio is usher on a Redis of its own. Its frontEnd is the first one.
type studio struct {
	*frontEnd
	*harness.Programs
	t     *testing.T
	ctx   context.Context
	dir   string
	redis *redisproc.Server

	agents []*agent
}

type frontEnd struct {
	serve *harness.Program
	url   string
	admin *client.Client
}

// newStudio makes a test parallel. What must outlast the clean-up, such as an engine, has to
// be started before the first agent.
func newStudio(t *testing.T) *studio {
	t.Helper()
	t.Parallel()
	return newStudioBeside(t)
}

// newStudioBeside is for a test that has one already.
func newStudioBeside(t *testing.T) *studio {
	t.Helper()
	// The test's own context ends before the clean-up, which calls the API.
	s := &studio{t: t, ctx: context.WithoutCancel(t.Context()), dir: t.TempDir(), redis: testenv.Redis(t)}
	s.Programs = harness.NewPrograms(t)
	must.Do(t, os.Chmod(filepath.Dir(s.dir), 0o755)) // for root's game servers
	s.writeKeysFile()
	s.frontEnd = s.startFrontEnd()
	s.set(api.FleetUpdate{
		BeatIntervalMS: ms(200), StaleAfterMS: ms(never), RemoveAfterMS: ms(never), HoldMS: ms(never), AdmitMS: ms(never),
	})
	return s
}

func (s *studio) writeKeysFile() {
	keys := fmt.Sprintf(`{"version": 1, "keys": [{"name": "pool", "role": "agent", "sha256": "%x"}]}`, sha256.Sum256([]byte(agentKey)))
	must.Do(s.t, os.WriteFile(filepath.Join(s.dir, "keys.json"), []byte(keys), 0o600))
}

// startFrontEnd adds one on the same Redis.
func (s *studio) startFrontEnd(env ...string) *frontEnd {
	s.t.Helper()
	f := &frontEnd{serve: s.startServe(env...)}
	f.url = f.serve.Await(`"url":"(http://[^"]+)"`)
	f.admin = s.client(f.url, adminKey)
	return f
}

func (s *studio) startServe(env ...string) *harness.Program {
	return s.Start(append([]string{"USHER_ADMIN_KEY=" + adminKey, "USHER_DATA_DIR=" + filepath.Join(s.dir, "serve")}, env...), binary("usher"),
		"serve", "--listen", "127.0.0.1:0", "--redis", s.redis.URL(), "--keys-file", filepath.Join(s.dir, "keys.json"))
}

func (s *studio) client(url, key string) *client.Client {
	s.t.Helper()
	c, err := client.New(client.Options{URL: url, Key: key})
	must.Do(s.t, err)
	return c
}

// set changes the fleet's settings. Until then no timer runs out, however slow the machine.
func (s *studio) set(update api.FleetUpdate) {
	s.t.Helper()
	_, err := s.admin.UpdateFleet(s.ctx, fleet, update)
	must.Do(s.t, err)
}

// startCLI runs usher as an admin.
func (s *studio) startCLI(args ...string) *harness.Program {
	s.t.Helper()
	return s.Start([]string{"USHER_URL=" + s.url, "USHER_KEY=" + adminKey}, binary("usher"), args...)
}

// cli returns the output of a command that has to succeed.
func (s *studio) cli(args ...string) string {
	s.t.Helper()
	output, code := s.startCLI(args...).Wait()
	if code != 0 {
		s.t.Fatalf("usher %q exited with %d:\n%s", args, code, output)
	}
	return output
}

func ms(n int64) *int64 { return &n }
