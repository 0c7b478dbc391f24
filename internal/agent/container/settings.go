package container

import (
	"fmt"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	roomsMount = "/run/usher"
	// cpuPeriod and leastQuota are the kernel's usual period and smallest quota, in microseconds.
	cpuPeriod, leastQuota = 100_000, 1_000
)

// settings describes a process's container to the engine.
func (r *Runtime) settings(spec runner.Spec, image localImage, withInit bool) (client.ContainerCreateOptions, error) {
	config := &container.Config{
		Image:        image.id,
		Entrypoint:   command(spec, image),
		Env:          append(withTerm(spec.Env), "USHER_ROOMS_FILE="+path.Join(roomsMount, runner.RoomsFile)),
		Labels:       map[string]string{machineLabel: r.machine, processLabel: spec.ID},
		ExposedPorts: network.PortSet{},
		// With a pipe, C and Python would hold the server's output back.
		Tty: true, OpenStdin: true,
		// Only a removal that must kill uses this, and podman would wait 10 s first.
		StopTimeout: new(0),
	}
	host := &container.HostConfig{
		NetworkMode:   "bridge",
		PortBindings:  network.PortMap{},
		RestartPolicy: container.RestartPolicy{Name: container.RestartPolicyDisabled},
		SecurityOpt:   []string{"no-new-privileges"},
		Init:          &withInit,
		LogConfig:     container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "16m", "max-file": "2"}},
	}
	if spec.CPU > 0 {
		host.CPUPeriod, host.CPUQuota = cpuPeriod, max(int64(spec.CPU*cpuPeriod), leastQuota)
	}
	// The same figure for both leaves it no swap.
	host.Memory, host.MemorySwap = int64(spec.MemoryMB)<<20, int64(spec.MemoryMB)<<20

	for _, p := range spec.Ports {
		protocol := "tcp"
		if p.Transport == api.TransportUDP {
			protocol = "udp"
		}
		inside, err := network.ParsePort(fmt.Sprintf("%d/%s", p.Inside, protocol))
		if err != nil {
			return client.ContainerCreateOptions{}, err
		}
		config.ExposedPorts[inside] = struct{}{}
		binding := network.PortBinding{HostIP: r.publishOn, HostPort: strconv.Itoa(p.Public)}
		if p.Behind != 0 {
			binding = network.PortBinding{HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), HostPort: strconv.Itoa(p.Behind)}
		}
		host.PortBindings[inside] = append(host.PortBindings[inside], binding)
	}

	rooms, err := filepath.Abs(spec.RoomsDir)
	if err != nil {
		return client.ContainerCreateOptions{}, runner.MachineFault(err)
	}
	// Only a bind can ask for SELinux's label, and only a mount can have a colon in its path.
	if strings.Contains(rooms, ":") {
		host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: rooms, Target: roomsMount, ReadOnly: true}}
	} else {
		host.Binds = []string{rooms + ":" + roomsMount + ":ro,z"}
	}
	return client.ContainerCreateOptions{Name: r.name(spec), Config: config, HostConfig: host}, nil
}

// withTerm keeps a server from drawing on its terminal.
func withTerm(env []string) []string {
	if slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "TERM=") }) {
		return slices.Clone(env)
	}
	return append([]string{"TERM=dumb"}, env...)
}

// command returns what replaces the image's entrypoint and arguments, if anything does.
func command(spec runner.Spec, image localImage) []string {
	words := slices.Clone(spec.Command)
	if _, found := inBuild(spec); found && image.holdsBuild {
		words[0] = path.Join(buildMount, words[0])
	}
	return words
}
