package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// plainPorts lie below those that Linux hands out by itself, and apart from an agent's default.
const plainPorts = "21000-21999"

func agentMeasures() []measure { return append(startMeasures(), idleMeasures()...) }

// host is a real agent, alone in the pool of an emptied Redis.
type host struct {
	*rig
	matchmaker *client.Client
	agent      *exec.Cmd
	folder     string
}

func (r *rig) startHost(flags ...string) (h *host, err error) {
	h = &host{rig: r}
	agentKey, resetErr := r.reset(api.RoleAgent)
	matchmakerKey, keyErr := r.newKey(api.RoleMatchmaker)
	h.matchmaker, err = r.clientWith(matchmakerKey)
	if err := cmp.Or(resetErr, keyErr, err); err != nil {
		return nil, err
	}
	if h.folder, err = os.MkdirTemp(r.dir, "agent"); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(h.folder, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	h.agent = exec.Command(r.usher, append([]string{
		"agent", "--url", "http://" + r.front, "--region", hostedRegion, "--ping-listen", "off", "--data-dir", filepath.Join(h.folder, "data"),
	}, flags...)...)
	h.agent.Env, h.agent.Stderr = []string{"PATH=" + os.Getenv("PATH"), "USHER_KEY=" + agentKey}, log
	// Ctrl-C must not reach the agent: its game servers would outlive it, and could not be found.
	h.agent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := h.agent.Start(); err != nil {
		return nil, err
	}
	if err := h.await("the agent's first report", func() (bool, error) {
		machines, err := h.operator.Machines(h.ctx)
		return len(machines) == 1, err
	}); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// close kills the agent with its shims and game servers. Each is frozen first, so that none starts another meanwhile.
func (h *host) close() {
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
func (h *host) await(what string, happened func() (bool, error)) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if done, err := happened(); done || err != nil {
			return err
		}
		if agent, err := proctree.Find(h.agent.Process.Pid); err != nil || agent.Ended || time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(h.folder, "log")) // only to explain
			return fmt.Errorf("waited in vain for %s; the agent's log ends:\n%s", what, log[max(0, len(log)-2000):])
		}
	}
}

func (h *host) deploy(wanted api.DeploymentRequest) error {
	wanted.Activate = api.ActivateNow
	_, err := h.operator.Deploy(h.ctx, hostedFleet, wanted)
	return err
}

// open makes a room, and returns its name once it is active.
func (h *host) open() (string, error) {
	room, err := h.matchmaker.CreateRoom(h.ctx, hostedFleet, api.RoomRequest{Region: hostedRegion})
	if err == nil {
		_, err = h.address(room.Name)
	}
	return room.Name, err
}

// address waits for a room to be active.
func (h *host) address(room string) (string, error) {
	to, err := h.matchmaker.Connection(h.ctx, hostedFleet, room, patience)
	if err == nil && to.Status != api.StatusActive {
		err = fmt.Errorf("room %s is still %s after %v", room, to.Status, patience)
	}
	return net.JoinHostPort(to.Host, strconv.Itoa(to.Port)), err
}

// settle waits until the fleet has just so many processes, all running, and so many rooms in them. It returns their ids.
func (h *host) settle(processes, rooms int) (running map[string]bool, err error) {
	err = h.await(fmt.Sprintf("%d running processes with %d rooms", processes, rooms), func() (bool, error) {
		running = map[string]bool{}
		found := 0
		for p, err := range h.operator.Processes(h.ctx, hostedFleet, api.ProcessesQuery{Status: "live"}) {
			if err != nil || p.Status != api.ProcessRunning {
				return false, err
			}
			running[p.ID], found = true, found+p.Rooms
		}
		return len(running) == processes && found == rooms, nil
	})
	// The agent tidies up after it has reported.
	time.Sleep(50 * time.Millisecond)
	return running, err
}

// plainGame returns the command of the example game as a plain process.
func (r *rig) plainGame(sdk bool) ([]string, error) {
	program, err := filepath.Abs(r.game)
	return append(gameCommand(program, sdk), "--bind", "127.0.0.1"), err
}

func gameCommand(program string, sdk bool) []string {
	return []string{program, fmt.Sprint("--no-sdk=", !sdk)}
}
