//go:build linux

package hathora

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"

	// The test cache sees only what a test imports or reads, and not what it builds.
	_ "github.com/usher-rooms/usher/internal/cli"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	adminKey    = "the-admin-key-of-these-tests"
	env, region = "prod", "Washington_DC"
	// patience is far longer than a script should take.
	patience = 3 * time.Minute
)

// binaries is the folder of usher and gameserver.
var binaries string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are cores. The command line still wins.
	flag.Set("test.parallel", "4")
	binaries = harness.Build("../../cmd/usher", "./gameserver")
	defer os.RemoveAll(binaries)
	m.Run()
}

// studio is usher with Hathora's API, on a Redis of its own.
type studio struct {
	*harness.Programs
	t     *testing.T
	ctx   context.Context
	url   string
	admin *client.Client
}

func newStudio(t *testing.T) *studio {
	t.Helper()
	needSDK(t)
	redis, dir := testenv.Redis(t), t.TempDir()
	// The test's own context ends before the clean-up, which calls the API.
	s := &studio{Programs: harness.NewPrograms(t), t: t, ctx: context.WithoutCancel(t.Context())}
	s.url = s.Start([]string{"USHER_ADMIN_KEY=" + adminKey}, filepath.Join(binaries, "usher"),
		"serve", "--listen", "127.0.0.1:0", "--redis", redis.URL(), "--data-dir", dir, "--hathora-env", env,
	).Await(`"url":"(http://[^"]+)"`)
	var err error
	s.admin, err = client.New(client.Options{URL: s.url, Key: adminKey, Env: env})
	must.Do(t, err)
	return s
}

func needSDK(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		testenv.Missing(t, "Node.js", err)
	}
	if _, err := os.Stat("node_modules/@hathora/cloud-sdk-typescript/package.json"); err != nil {
		testenv.Missing(t, "Hathora's SDK (make e2e/hathora/node_modules)", err)
	}
	// A change in these then voids a cached result.
	for _, dir := range []string{"scripts", "gameserver", "../../cmd/usher"} {
		os.ReadDir(dir)
	}
}

func (s *studio) newKey(name string, role api.Role, env string) string {
	s.t.Helper()
	key, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: name, Role: role, Env: env})
	must.Do(s.t, err)
	return key.Key
}

// startAgent returns once usher knows the machine. Its processes are stopped when the test ends.
func (s *studio) startAgent(flags ...string) {
	s.t.Helper()
	variables := []string{"USHER_KEY=" + s.newKey("pool", api.RoleAgent, ""), "PATH=" + os.Getenv("PATH")}
	agent := s.Start(variables, filepath.Join(binaries, "usher"), append([]string{
		"agent", "--url", s.url, "--data-dir", s.t.TempDir(), "--region", region,
		"--ports", harness.ClaimPorts(s.t), "--ping-listen", "127.0.0.1:0",
	}, flags...)...)
	s.t.Cleanup(func() {
		defer agent.Kill()
		testenv.Eventually(s.t, "every process to stop", func() bool { return harness.StopProcesses(s.ctx, s.admin) == nil })
	})
	agent.Await("the agent is running")
	testenv.Eventually(s.t, "the machine to be heard", func() bool {
		machines, _ := s.admin.Machines(s.ctx)
		return len(machines) == 1 && machines[0].Heartbeat == api.HeartbeatFresh
	})
}

// run runs a script with a developer token named "backend", and decodes what it reports.
func (s *studio) run(script string, result any, variables ...string) {
	s.t.Helper()
	node := s.Start(append(variables, "USHER_URL="+s.url, "USHER_KEY="+s.newKey("backend", api.RoleAdmin, env), "REGION="+region),
		"node", "scripts/"+script)
	select {
	case <-node.Exited():
	case <-time.After(patience):
		s.t.Fatalf("%s has not ended after %s", script, patience)
	}
	if _, code := node.Wait(); code != 0 {
		s.t.Fatalf("%s exited with %d; its output follows", script, code)
	}
	must.Do(s.t, json.Unmarshal([]byte(node.Await(`(?m)^RESULT (.*)$`)), result))
}
