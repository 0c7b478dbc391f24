// Package container runs game servers in containers, through the Docker Engine API of Docker or podman.
package container

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/moby/moby/client"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/limiter"
)

// The labels on what the runtime makes.
const (
	machineLabel = "usher.machine"
	processLabel = "usher.process"
	buildLabel   = "usher.build"
)

// Options configure a [Runtime].
type Options struct {
	// Engine is a unix:// address. The default is DOCKER_HOST, or else Docker's usual socket.
	Engine string
	// Machine keeps this agent's containers and images apart from those of others on the engine.
	Machine string
	// PublicHost is where players connect. If it is loopback, ports are published there only.
	PublicHost string
	// Dir is a folder for the runtime's notes on the images that it has pulled.
	Dir string
	Log zerolog.Logger
}

// Runtime is a [runner.Runtime] of containers.
type Runtime struct {
	engine             *client.Client
	host, machine, dir string
	pulling            limiter.ByKey[string]
	log                zerolog.Logger
	// publishOn is zero for every address.
	publishOn netip.Addr
	// noInit is set once the engine has said that it lacks an init.
	noInit atomic.Bool

	jobs   jobs
	layers layers
	// passed has the images and programs that checkProgram has let pass.
	passed *lru.Cache[[2]string, struct{}]
}

var _ runner.Runtime = (*Runtime)(nil)

// New connects to an engine, and refuses one whose containers cannot be watched from here.
func New(ctx context.Context, o Options) (*Runtime, error) {
	if err := watch.Supported(); err != nil {
		return nil, err
	}
	host := cmp.Or(o.Engine, os.Getenv("DOCKER_HOST"), client.DefaultDockerHost)
	socket, local := strings.CutPrefix(host, "unix://")
	if !local {
		return nil, unwatchable(host, "is not a unix:// socket on this machine")
	}
	engine, err := client.New(client.WithHost(host))
	if err != nil {
		return nil, fmt.Errorf("the container engine's address %q: %w", host, err)
	}
	r := &Runtime{engine: engine, host: host, machine: o.Machine, dir: o.Dir, log: o.Log, publishOn: loopback(o.PublicHost)}
	r.passed, _ = lru.New[[2]string, struct{}](mostPrograms) // it fails only for a size below 1
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	info, err := engine.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, fmt.Errorf("no container engine answers at %s; start Docker or `podman system service`, or name its socket with --engine: %w", host, err)
	}
	switch {
	case strings.Contains(info.Info.OperatingSystem, "Docker Desktop"):
		return nil, unwatchable(host, "is Docker Desktop, which runs containers in a virtual machine")
	case info.Info.KernelVersion != kernel():
		return nil, unwatchable(host, fmt.Sprintf("runs on another kernel (%q), so on another machine or a virtual one", info.Info.KernelVersion))
	case hidden(ctx, socket):
		return nil, unwatchable(host, "is outside the agent's PID namespace (an agent in a container needs --pid=host)")
	}
	if !info.Info.MemoryLimit {
		r.log.Warn().Msg("the container engine says that it cannot enforce memory limits; give it the memory cgroup")
	}
	return r, nil
}

func unwatchable(host, why string) error {
	return fmt.Errorf("the container engine at %q %s, and the agent cannot watch its containers' ports from here; "+
		"run the agent on the engine's own machine, or use --runtime process", host, why)
}

func loopback(host string) netip.Addr {
	// An engine's default network has no IPv6, so every name for loopback means 127.0.0.1.
	addr, _ := netip.ParseAddr(host) // a name gives the zero address
	switch {
	case addr.IsLoopback() && addr.Is4():
		return addr
	case addr.IsLoopback() || strings.EqualFold(host, "localhost"):
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.Addr{}
}

// Gateway returns the host's address as containers see it.
// Podman gives the host that address only while a container runs.
func (r *Runtime) Gateway(ctx context.Context) (netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	bridge, err := r.engine.NetworkInspect(ctx, "bridge", client.NetworkInspectOptions{})
	if err != nil {
		return netip.Addr{}, fmt.Errorf("the container engine's default network: %w", err)
	}
	for _, subnet := range bridge.Network.IPAM.Config {
		if subnet.Subnet.Addr().Is4() {
			// Docker leaves the gateway out until its first restart.
			return cmp.Or(subnet.Gateway, subnet.Subnet.Masked().Addr().Next()), nil
		}
	}
	return netip.Addr{}, errors.New("the container engine's default network has no IPv4 subnet")
}

// name is that of a process's container, which lets Adopt find one that Start could not record.
func (r *Runtime) name(spec runner.Spec) string {
	return "usher-" + spec.ID + "-" + digest(r.machine)[:8]
}

// digest makes any texts fit into a container's or an image's name.
func digest(texts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}
