package clusterproc

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
)

const (
	containerdConfig = `version = 2
root = "%[1]s/root"
state = "%[1]s/state"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %[2]q
  disable_apparmor = true
  restrict_oom_score_adj = true
  cni = {bin_dir = %[3]q, conf_dir = "%[1]s/cni"}`

	networkConfig = `{"name": "pods", "cniVersion": "0.4.0", "plugins": [
	{"type": "bridge", "isDefaultGateway": true, "ipMasq": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.216.%d.0/24"}},
	{"type": "portmap", "capabilities": {"portMappings": true}}]}`

	// The nodes share this machine's disk and control groups, and must manage neither. With no groups of its own,
	// the kubelet crashes in its code for resizing when a pod is deleted as it starts.
	kubeletConfig = `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
	"clusterDNS": [%q], "clusterDomain": "cluster.local", "resolvConf": "", "volumePluginDir": "/run/flex",
	"authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}}, "authorization": {"mode": "AlwaysAllow"},
	"featureGates": {"InPlacePodVerticalScaling": false},
	"cgroupsPerQOS": false, "enforceNodeAllocatable": [], "failSwapOn": false, "evictionHard": {}, "imageGCHighThresholdPercent": 100}`
)

// Node is a kubelet with its containerd.
type Node struct {
	*machine
	Name, Address string
}

// AddNode returns once the node is ready, with every image. With a pool it has the label and the taint pool=POOL.
func (c *Cluster) AddNode(pool string) (*Node, error) {
	n, err := c.bootNode()
	if err != nil {
		return nil, err
	}
	flags := []string{"--kubeconfig=" + c.Kubeconfig, "--config=kubelet.json", "--root-dir=" + n.path("kubelet"), "--node-ip=" + n.Address, "--hostname-override=" + n.Name}
	if pool != "" {
		flags = append(flags, "--node-labels=pool="+pool, "--register-with-taints=pool="+pool+":NoSchedule")
	}
	if err := n.start("kubelet", flags...); err != nil {
		return nil, err
	}
	return n, c.await(n.machine, func() error {
		_, err := c.Kubectl("", "wait", "--for=condition=Ready", "--timeout=10s", "node/"+n.Name)
		return err
	})
}

func (c *Cluster) bootNode() (*Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	number := len(c.nodes) + 1
	n := &Node{Name: fmt.Sprint("node-", number), Address: c.address(10 + number)}
	var err error
	n.machine, err = newMachine(filepath.Join(c.dir, n.Name))
	if c.nodes = append(c.nodes, n); err != nil {
		return nil, err
	}
	// Only this machine's processes know the node's first one by that id.
	err = cmp.Or(
		run("nsenter", "--target", c.control.pid(), "--net", "ip", "link", "add", n.Name, "master", "hub", "up", "type", "veth", "peer", "name", "eth0", "netns", n.pid()),
		n.shell(`ip address add $1/24 dev eth0; ip link set eth0 up; ip route add default dev eth0; mkdir cni`, n.Address),
		n.write(map[string]string{
			"containerd.toml":   fmt.Sprintf(containerdConfig, n.dir, pauseImage, plugins),
			"cni/pods.conflist": fmt.Sprintf(networkConfig, number), "kubelet.json": fmt.Sprintf(kubeletConfig, c.Outside),
		}),
		n.start("containerd", "--config=containerd.toml"),
	)
	for _, file := range c.images {
		if err == nil {
			err = c.await(n.machine, func() error { return n.load(file) })
		}
	}
	return n, err
}

// ServeServices lets the node's pods reach Services, and so the API.
func (c *Cluster) ServeServices(n *Node) error {
	return n.start("kube-proxy", "--kubeconfig="+c.Kubeconfig, "--hostname-override="+n.Name, "--masquerade-all",
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")
}

// Complaints returns its kubelet's errors that have a text.
func (n *Node) Complaints(about string) string {
	found, _ := output(exec.Command("sh", "-c", `grep ^E "$0" | grep -F "$1" | tail`, n.path("kubelet.log"), about)) // there may be none
	return found
}

// Kill is a power cut. The cluster is not told.
func (n *Node) Kill() { n.kill() }

func (n *Node) load(file string) error {
	return n.shell(`ctr --namespace k8s.io images import "$1"`, file)
}
