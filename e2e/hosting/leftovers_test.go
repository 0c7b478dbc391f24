//go:build linux

package hosting

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/registry/api"
)

// servers returns the plain game servers of this agent, with their children. An id narrows them to one process's.
func (a *agent) servers(id string) []proctree.Process {
	return running(func(p proctree.Process) bool {
		env, _ := os.ReadFile(proctree.Path(p.PID, "environ"))
		return bytes.Contains(env, []byte("USHER_ROOMS_FILE="+a.dir+"/rooms/"+id))
	})
}

// shims are known by the files that they hold in the agent's folder.
func (a *agent) shims(id string) []proctree.Process {
	return running(func(p proctree.Process) bool {
		if command, _ := os.ReadFile(proctree.Path(p.PID, "cmdline")); !bytes.HasPrefix(command, []byte(shim.Name+"\x00"+id)) {
			return false
		}
		files, _ := proctree.Names(proctree.Path(p.PID, "fd"))
		return slices.ContainsFunc(files, func(fd string) bool {
			path, _ := os.Readlink(proctree.Path(p.PID, "fd/"+fd))
			return strings.HasPrefix(path, a.dir+"/")
		})
	})
}

func running(wanted func(proctree.Process) bool) []proctree.Process {
	all, _ := proctree.All()
	return slices.DeleteFunc(all, func(p proctree.Process) bool { return p.Ended || !wanted(p) })
}

func signalAll(processes []proctree.Process, signal syscall.Signal) {
	for _, p := range processes {
		p.Signal(signal)
	}
}

// clearMachines stops every process through the API, and fails the test if anything outlasts that.
func (s *studio) clearMachines() {
	agents := s.agents
	s.agents = nil
	if len(agents) == 0 {
		return
	}
	defer func() {
		for _, a := range agents {
			a.Kill()
			signalAll(append(a.servers(""), a.shims("")...), syscall.SIGKILL)
		}
	}()
	patience := time.Minute
	if s.t.Failed() {
		s.showProcesses()
		patience = 15 * time.Second
	}
	for _, a := range agents {
		if a.Thaw(); a.HasExited() && a.id != "" {
			a.restart()
		}
		s.admin.DrainMachine(s.ctx, a.id) // or warm processes would come back
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		left := harness.StopProcesses(s.ctx, s.admin)
		for _, a := range agents {
			if left = append(left, a.leftovers()...); len(left) == 0 && a.leftInCluster != nil {
				left = a.leftInCluster()
			}
		}
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			s.t.Errorf("left after every process was told to stop: %s", strings.Join(left, "; "))
			return
		}
	}
}

func (a *agent) leftovers() (left []string) {
	for _, p := range append(a.servers(""), a.shims("")...) {
		left = append(left, fmt.Sprintf("%s with PID %d", p.Name, p.PID))
	}
	for _, port := range harness.BoundPorts(a.low, a.high) {
		left = append(left, fmt.Sprint("port ", port))
	}
	return left
}

func (s *studio) showProcesses() {
	page, _ := s.admin.ProcessPage(s.ctx, fleet, api.ProcessesQuery{Limit: 10})
	for _, p := range page.Processes {
		output, err := s.readLogs(s.admin, p.ID, api.LogsQuery{Tail: new(20)})
		s.t.Logf("process %s\nits log (%v):\n%s", show(p), err, output)
	}
}

// show writes a value with what its pointers point at.
func show(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
