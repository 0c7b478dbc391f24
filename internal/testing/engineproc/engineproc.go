// Package engineproc runs a container engine of its own, for tests and benchmarks: podman, serving
// the Docker Engine API on a private socket, with private storage and a private network.
package engineproc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/usher-rooms/usher/internal/testing/daemon"
	"github.com/usher-rooms/usher/internal/testing/netlock"
)

// Each engine on a machine holds a slot, which gives it a folder, a subnet and ports.
const (
	slots     = 40
	firstPort = 24000 // all lie below the ports that Linux hands out by itself
	slotPorts = 200
)

// Available says what keeps this machine from running an engine, if anything.
func Available() error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("an engine with its own network needs root on Linux")
	}
	for _, program := range []string{"podman", "runc", "catatonit", "iptables", "ip", "flock"} {
		if _, err := exec.LookPath(program); err != nil {
			return err
		}
	}
	_, err := netavark()
	return err
}

// Engine is a podman that reaches no registry but those on 127.0.0.1.
type Engine struct {
	// Host is its address, as unix://PATH.
	Host string
	// LowPort to HighPort are ports to publish on, which no other Engine on this machine has.
	LowPort, HighPort int

	slot     int
	dir      string
	claim    net.Listener
	changing io.Closer
	running  *daemon.Daemon
}

// Start runs an engine, and returns once it listens.
func Start() (*Engine, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	changing, err := netlock.Changing()
	if err != nil {
		return nil, err
	}
	for slot := range slots {
		// The kernel frees an abstract socket however its holder ends.
		claim, err := net.Listen("unix", fmt.Sprintf("@usher-engine-%d", slot))
		if err != nil {
			continue
		}
		// The place is fixed, so that the slot's next holder finds what a killed one left.
		e := &Engine{slot: slot, claim: claim, changing: changing, dir: fmt.Sprintf("/var/tmp/usher-engine-%d", slot)}
		e.Host = "unix://" + e.path("api.sock")
		e.LowPort = firstPort + slot*slotPorts
		e.HighPort = e.LowPort + slotPorts - 1
		if err = e.clear(); err == nil {
			if err = e.configure(); err == nil {
				err = e.Resume()
			}
		}
		if err != nil {
			return nil, errors.Join(err, e.Close())
		}
		return e, nil
	}
	return nil, errors.Join(fmt.Errorf("%d engines already run on this machine", slots), changing.Close())
}

// Resume starts an engine that was killed again.
func (e *Engine) Resume() error {
	log, err := os.Create(e.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := e.podman("system", "service", "--time", "0", e.Host)
	cmd.Stderr = log
	dieWithParent(cmd)
	if e.running, err = daemon.Start(context.Background(), cmd, "unix", e.path("api.sock")); err != nil {
		said, _ := os.ReadFile(log.Name()) // only to explain
		return fmt.Errorf("%w: %s", err, said)
	}
	return nil
}

// Kill ends the engine without warning. Its containers run on.
func (e *Engine) Kill() { e.running.Kill() }

// Close ends the engine, and removes its containers, mounts, bridge, firewall rules and files.
func (e *Engine) Close() error {
	e.Kill()
	return errors.Join(e.clear(), e.claim.Close(), e.changing.Close())
}

func (e *Engine) path(name string) string { return filepath.Join(e.dir, name) }

func (e *Engine) podman(args ...string) *exec.Cmd {
	// The folders are arguments, because podman hands those to the helper that tidies after a container.
	cmd := exec.Command("podman", append([]string{"--root", e.path("root"), "--runroot", e.path("run"),
		"--tmpdir", e.path("state"), "--network-config-dir", e.path("networks")}, args...)...)
	cmd.Dir = e.dir // conmon leaves a file here when a container runs out of memory
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + e.dir, "TMPDIR=" + e.path("tmp"),
		"CONTAINERS_CONF=" + e.path("containers.conf"), "CONTAINERS_REGISTRIES_CONF=" + e.path("registries.conf"),
	}
	return cmd
}

// run runs a command to its end, and puts what it said into its error.
func run(cmd *exec.Cmd) error {
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w: %s", cmd.Args, err, said)
	}
	return nil
}
