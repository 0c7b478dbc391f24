package clusterproc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/testing/netlock"
)

const (
	plugins = "/usr/lib/cni"
	// slots is how many clusters one machine can have. Each has a subnet.
	slots = 20
	// admin is the name and the token of the one user.
	admin = "admin"
)

// Program returns the path of one of Kubernetes's programs: in the folder USHER_TEST_KUBERNETES, or else on the PATH.
func Program(name string) string {
	path, _ := exec.LookPath(filepath.Join(os.Getenv("USHER_TEST_KUBERNETES"), name))
	return cmp.Or(path, name)
}

// Available says what keeps this machine from running a cluster, if anything.
func Available() error {
	if os.Geteuid() != 0 {
		return errors.New("a cluster needs root")
	}
	for _, name := range []string{
		"containerd", "ctr", "runc", "catatonit", "nsenter", "ip", "iptables", "openssl", plugins + "/bridge",
		"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl", "helm",
	} {
		if _, err := exec.LookPath(Program(name)); err != nil {
			return err
		}
	}
	return nil
}

// Cluster has Services and DNS. It enforces no network policy, and a pod reaches those of other nodes only by their host ports.
type Cluster struct {
	// Kubeconfig is the path of an admin's.
	Kubeconfig string
	// Outside is this machine's address for the pods, and Server the API's host and port.
	Outside, Server string

	slot    int
	dir     string
	control *machine
	closers []io.Closer

	// mu guards what follows.
	mu     sync.Mutex
	nodes  []*Node
	images []string
}

// Start returns a cluster with no node.
func Start() (*Cluster, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	for slot := range slots {
		// The kernel frees an abstract socket however its holder ends.
		claim, err := net.Listen("unix", fmt.Sprint("@usher-cluster-", slot))
		if err != nil {
			continue
		}
		c := &Cluster{slot: slot, closers: []io.Closer{claim}}
		c.Outside, c.Server = c.address(1), c.address(2)+":6443"
		if err := c.start(); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		return c, nil
	}
	return nil, fmt.Errorf("%d clusters already run on this machine", slots)
}

func (c *Cluster) address(host int) string { return fmt.Sprintf("10.214.%d.%d", c.slot, host) }

func (c *Cluster) link() string { return fmt.Sprint("usher-cluster", c.slot) }

func (c *Cluster) start() (err error) {
	if c.dir, err = os.MkdirTemp("", "usher-cluster"); err != nil {
		return err
	}
	if c.control, err = newMachine(filepath.Join(c.dir, "control")); err != nil {
		return err
	}
	c.Kubeconfig = c.control.path("kubeconfig")
	if err := c.connect(); err != nil {
		return err
	}
	if err := cmp.Or(
		c.serveDNS(), c.addPauseImage(),
		c.control.write(map[string]string{"kubeconfig": KubeconfigOf(c.Server, admin), "users.csv": admin + "," + admin + ",1,system:masters"}),
		c.control.shell("openssl ecparam -name prime256v1 -genkey -noout -out accounts.pem"),
		c.control.start("etcd", "--data-dir=/run/etcd", "--unsafe-no-fsync"),
		c.control.start("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--advertise-address="+c.address(2), "--cert-dir=.",
			"--authorization-mode=RBAC", "--token-auth-file=users.csv", "--service-cluster-ip-range=10.215.0.0/24",
			"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=accounts.pem",
			"--service-account-signing-key-file=accounts.pem", "--kubelet-preferred-address-types=InternalIP"),
	); err != nil {
		return err
	}
	return cmp.Or(
		c.await(c.control, func() error { _, err := c.Kubectl("", "get", "--raw=/readyz"); return err }),
		c.control.start("kube-scheduler", "--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"),
		c.control.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0",
			"--root-ca-file=apiserver.crt", "--service-account-private-key-file=accounts.pem", "--flex-volume-plugin-dir=/run/flex"),
	)
}

// connect puts the bridge into the control plane's network, where this machine's firewall has no say.
func (c *Cluster) connect() error {
	changing, err := netlock.Changing()
	if err != nil {
		return err
	}
	defer changing.Close()
	if _, err := output(exec.Command("sh", "-ec", `ip link add $0 type veth peer name outside netns $1
		ip link set $0 addrgenmode none || true; ip address add $2/24 dev $0; ip link set $0 up`, c.link(), c.control.pid(), c.Outside)); err != nil {
		return err
	}
	// With no address of its own, the bridge would change it as nodes come and go.
	return c.control.shell(`ip link add hub address 02:00:00:00:00:01 up type bridge; ip link set outside master hub up; ip address add $1/24 dev hub; ip route add default dev hub`, c.address(2))
}

// KubeconfigOf returns the text of a config for an API server's host and port. An admin's token is "admin".
func KubeconfigOf(server, token string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "it",
		"contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
		"clusters": [{"name": "it", "cluster": {"server": "https://%s", "insecure-skip-tls-verify": true}}],
		"users": [{"name": "it", "user": {"token": %q}}]}`, server, token)
}

// Command is kubectl or helm, as an admin.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(Program(program), args...)
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.dir}
	return cmd
}

// Kubectl returns the output of a command that is given an input.
func (c *Cluster) Kubectl(input string, args ...string) (string, error) {
	cmd := c.Command("kubectl", args...)
	cmd.Stdin = strings.NewReader(input)
	return output(cmd)
}

// await tries until there is no error, and otherwise explains with the machine's logs.
func (c *Cluster) await(m *machine, try func() error) (err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		if err = try(); err == nil {
			return nil
		}
	}
	logs, _ := output(exec.Command("sh", "-c", `tail -n 5 "$0"/*.log`, m.dir))
	return fmt.Errorf("%w\n%s", err, logs)
}

// Close ends the cluster, and removes its link and its files.
func (c *Cluster) Close() error {
	changing, err := netlock.Changing()
	if err == nil {
		defer changing.Close()
	}
	// The kernel would take its time over the link, which the slot's next holder must not find.
	_ = exec.Command("ip", "link", "delete", c.link()).Run()
	for _, node := range c.nodes {
		node.kill()
	}
	c.control.kill()
	for _, closer := range c.closers {
		err = errors.Join(err, closer.Close())
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}
