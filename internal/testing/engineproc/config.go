package engineproc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
)

// firewallLock orders all engines' changes to the firewall, whose top chains they share.
const firewallLock = "/run/usher-engine.lock"

const containersConf = `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
log_driver = "k8s-file"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
helper_binaries_dir = [%q, "/usr/libexec/podman", "/usr/lib/podman", "/usr/bin"]
[network]
network_backend = "netavark"
default_network = %q
`

const registriesConf = `[[registry]]
location = "127.0.0.1"
insecure = true
[[registry]]
location = "docker.io"
blocked = true
[[registry]]
location = "localhost"
blocked = true
`

const networkJSON = `{"name": %[1]q, "id": "%[2]x", "driver": "bridge", "network_interface": %[1]q,
"subnets": [{"subnet": "%[3]s0/24", "gateway": "%[3]s1"}], "ipam_options": {"driver": "host-local"}}`

// network names the engine's network and its bridge.
func (e *Engine) network() string { return fmt.Sprintf("usher%d", e.slot) }

// subnet is the start of each address in the network.
func (e *Engine) subnet() string { return fmt.Sprintf("10.213.%d.", e.slot) }

func netavark() (string, error) {
	for _, path := range []string{"/usr/lib/podman/netavark", "/usr/libexec/podman/netavark"} {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", errors.New("netavark is not installed")
}

func (e *Engine) configure() error {
	program, err := netavark()
	if err != nil {
		return err
	}
	for _, dir := range []string{"", "bin", "networks", "tmp"} {
		if err := os.Mkdir(e.path(dir), 0o711); err != nil {
			return err
		}
	}
	for name, text := range map[string]string{
		"containers.conf":                   fmt.Sprintf(containersConf, e.path("bin"), e.network()),
		"registries.conf":                   registriesConf,
		"networks/" + e.network() + ".json": fmt.Sprintf(networkJSON, e.network(), sha256.Sum256([]byte(e.network())), e.subnet()),
		"bin/netavark":                      fmt.Sprintf("#!/bin/sh\nPATH=$PATH:/usr/sbin:/usr/bin\nexec flock %s %s \"$@\"\n", firewallLock, program),
	} {
		if err := os.WriteFile(e.path(name), []byte(text), 0o700); err != nil {
			return err
		}
	}
	return nil
}
