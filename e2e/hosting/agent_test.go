//go:build linux

package hosting

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// agentSecret is among an agent's variables, and no game server may see it.
const agentSecret = "what-only-the-agent-knows"

// agent is `usher agent` with its data folder. Its program is the one that was started last.
type agent struct {
	*harness.Program
	s *studio
	// id is the machine's.
	id, dir    string
	low, high  int
	flags, env []string
	// command is what runs usher.
	command []string
	// leftInCluster is set for a cluster's.
	leftInCluster func() []string
}

// startAgent returns once usher knows the machine. The flags come last, and so override the harness's.
func (s *studio) startAgent(flags ...string) *agent {
	s.t.Helper()
	a := s.newAgent(flags...)
	a.restart()
	return a
}

func (s *studio) newAgent(flags ...string) *agent {
	s.t.Helper()
	dir, err := os.MkdirTemp(s.dir, "agent")
	must.Do(s.t, errors.Join(err, os.Chmod(dir, 0o711)))
	a := &agent{s: s, dir: dir, command: []string{binary("usher")}}
	ports := harness.ClaimPorts(s.t)
	if i := slices.Index(flags, "--ports"); i >= 0 {
		ports = flags[i+1]
	}
	_, err = fmt.Sscanf(ports, "%d-%d", &a.low, &a.high)
	must.Do(s.t, err)
	a.flags = append([]string{"agent", "--url", s.url, "--data-dir", dir, "--ports", ports}, flags...)
	a.env = []string{"USHER_PING_LISTEN=127.0.0.1:0"}
	s.agents = append(s.agents, a)
	s.t.Cleanup(s.clearMachines)
	return a
}

// restart kills the agent, if it runs, and starts another on its data folder.
func (a *agent) restart() {
	a.s.t.Helper()
	if a.Program != nil {
		a.Kill()
	}
	a.Program = a.startCopy()
	a.id = a.Await(`"machine":"([^"]+)".*the agent is running`)
	a.awaitMachine("the machine to be heard", func(m api.Machine) bool { return m.Heartbeat == api.HeartbeatFresh })
}

func (a *agent) startCopy() *harness.Program {
	env := append([]string{"USHER_KEY=" + agentKey, "PATH=" + os.Getenv("PATH"), "CLOUD_SECRET=" + agentSecret}, a.env...)
	return a.s.Start(env, a.command[0], slices.Concat(a.command[1:], a.flags)...)
}

func (a *agent) awaitMachine(what string, wanted func(api.Machine) bool) (found api.Machine) {
	a.s.t.Helper()
	testenv.Eventually(a.s.t, what, func() bool {
		machines, _ := a.s.admin.Machines(a.s.ctx)
		return slices.ContainsFunc(machines, func(m api.Machine) bool {
			found = m
			return m.ID == a.id && wanted(m)
		})
	})
	return found
}
