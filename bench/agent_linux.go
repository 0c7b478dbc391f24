package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// plainPorts lie below those that Linux hands out by itself, and apart from an agent's default.
const plainPorts = "21000-21999"

func agentMeasures() []measure {
	return slices.Concat(startMeasures(), []measure{{largeBuildName, measureLargeBuild}}, idleMeasures())
}

// host is a real agent, alone in the pool of an emptied Redis.
type host struct {
	*rig
	matchmaker *client.Client
	agent      *exec.Cmd
	folder     string
}

func (r *rig) startHost(flags ...string) *host {
	agentKey := r.reset(api.RoleAgent)
	h := &host{rig: r, matchmaker: r.clientWith(r.newKey(api.RoleMatchmaker)), folder: must.Get(os.MkdirTemp(r.dir, "agent"))}
	log := must.Get(os.Create(filepath.Join(h.folder, "log")))
	defer log.Close()
	if !slices.Contains(flags, "--runtime") {
		flags = append(flags, "--run-as", strconv.Itoa(os.Geteuid())) // another user may be unable to reach the game
	}
	if !slices.Contains(flags, "kubernetes") {
		flags = append(flags, "--ping-listen", "off")
	}
	h.agent = exec.Command(r.usher, append([]string{
		"agent", "--url", "http://" + r.front, "--region", hostedRegion, "--data-dir", filepath.Join(h.folder, "data"),
	}, flags...)...)
	h.agent.Env, h.agent.Stderr = []string{"PATH=" + os.Getenv("PATH"), "USHER_KEY=" + agentKey, "KUBECONFIG=" + r.kubeconfigFile()}, log
	// Ctrl-C must not reach the agent: its game servers would outlive it, and could not be found.
	h.agent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(h.agent.Start())
	r.onClose(h.kill)
	h.await("the agent's first report", func() bool { return len(must.Get(h.operator.Machines(h.ctx))) == 1 })
	return h
}

// kill kills the agent with its shims and game servers. Each is frozen first, so that none starts another meanwhile.
func (h *host) kill() {
	_ = h.agent.Process.Signal(syscall.SIGSTOP) // here and below, a process may have ended already
	frozen := map[proctree.ID]bool{}
	for before := -1; len(frozen) > before; time.Sleep(10 * time.Millisecond) {
		before = len(frozen)
		below, _ := proctree.Descendants(h.agent.Process.Pid)
		for _, p := range below {
			frozen[p.ID] = true
			_ = p.Signal(syscall.SIGSTOP)
		}
	}
	for id := range frozen {
		_ = id.Signal(syscall.SIGKILL)
	}
	_, _ = h.agent.Process.Kill(), h.agent.Wait()
}

// await waits for something outside the timed part.
func (h *host) await(what string, happened func() bool) {
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if agent, err := proctree.Find(h.agent.Process.Pid); err != nil || agent.Ended || time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(h.folder, "log")) // only to explain
			failf("waited in vain for %s; the agent's log ends:\n%s", what, log[max(0, len(log)-2000):])
		}
	}
}

func (h *host) deploy(wanted api.DeploymentRequest) {
	wanted.Activate = api.ActivateNow
	must.Get(h.operator.Deploy(h.ctx, hostedFleet, wanted))
}

// open makes a room, and returns its name once it is active.
func (h *host) open() string {
	room := must.Get(h.matchmaker.CreateRoom(h.ctx, hostedFleet, api.RoomRequest{Region: hostedRegion}))
	h.address(room.Name)
	return room.Name
}

// address waits for a room to be active.
func (h *host) address(room string) string {
	to := must.Get(h.matchmaker.Connection(h.ctx, hostedFleet, room, patience))
	if to.Status != api.StatusActive {
		failf("room %s is still %s after %v", room, to.Status, patience)
	}
	return net.JoinHostPort(to.Host, strconv.Itoa(to.Port))
}

// settle waits until the fleet has just so many processes, all running, and so many rooms in them. It returns their ids.
func (h *host) settle(processes, rooms int) (running map[string]bool) {
	h.await(fmt.Sprintf("%d running processes with %d rooms", processes, rooms), func() bool {
		running = map[string]bool{}
		found := 0
		for p, err := range h.operator.Processes(h.ctx, hostedFleet, api.ProcessesQuery{Status: "live"}) {
			check(err)
			if p.Status != api.ProcessRunning {
				return false
			}
			running[p.ID], found = true, found+p.Rooms
		}
		return len(running) == processes && found == rooms
	})
	// The agent tidies up after it has reported.
	time.Sleep(50 * time.Millisecond)
	return running
}

// plainGame returns the command of the example game as a plain process.
func (r *rig) plainGame(sdk bool) []string {
	return append(gameCommand(must.Get(filepath.Abs(r.game)), sdk), "--bind", "127.0.0.1")
}

func gameCommand(program string, sdk bool) []string {
	return []string{program, fmt.Sprint("--no-sdk=", !sdk)}
}
