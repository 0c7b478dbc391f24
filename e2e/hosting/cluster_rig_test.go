//go:build linux

package hosting

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/usher-rooms/usher/internal/testing/clusterproc"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// gameImage has the example game as its entry point, and runs it as a user who is not root.
const gameImage = "localhost/guess:1"

// cluster has one node for all tests. One that harms a node adds its own.
type cluster struct {
	*clusterproc.Cluster
	node                  *clusterproc.Node
	usherImage, baseImage string
}

var (
	sharedCluster cluster
	startCluster  = sync.OnceValue(func() (err error) {
		c := &sharedCluster
		if c.Cluster, err = clusterproc.Start(); err != nil {
			return err
		}
		var usherErr, baseErr, nodeErr error
		c.usherImage, usherErr = c.AddUsher(binary("usher"))
		c.baseImage, baseErr = c.AddBase()
		err = c.AddImage(gameImage, clusterproc.Image{Entrypoint: []string{"/guess"}, User: "1000"}, map[string]string{"/guess": binary("examplegame")})
		c.node, nodeErr = c.AddNode("")
		return cmp.Or(usherErr, baseErr, err, nodeErr)
	})
)

func closeCluster() {
	if sharedCluster.Cluster != nil {
		sharedCluster.Close()
	}
}

// namespace is one test's part of the cluster.
type namespace struct {
	*cluster
	s     *studio
	name  string
	nodes []*clusterproc.Node
}

func (s *studio) newNamespace() *namespace {
	s.t.Helper()
	if err := clusterproc.Available(); err != nil {
		testenv.Missing(s.t, "Kubernetes", err)
	}
	must.Do(s.t, startCluster())
	n := &namespace{cluster: &sharedCluster, s: s, name: "test-" + strings.ToLower(rand.Text()[:8])}
	s.t.Cleanup(func() {
		for _, node := range n.nodes {
			node.Kill()
		}
	})
	n.apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", n.name))
	return n
}

func (n *namespace) kubectl(args ...string) string {
	n.s.t.Helper()
	output, err := n.Kubectl("", append([]string{"--namespace", n.name}, args...)...)
	must.Do(n.s.t, err)
	return output
}

func (n *namespace) apply(yaml string) {
	n.s.t.Helper()
	_, err := n.Kubectl("---\n"+yaml, "--namespace", n.name, "create", "--filename", "-", "--validate=false")
	must.Do(n.s.t, err)
}

func (n *namespace) file(text string) string {
	path := filepath.Join(n.s.dir, rand.Text())
	must.Do(n.s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// inPool is the flag that keeps the pods to the nodes of this test.
func (n *namespace) inPool() string {
	return "--pod-template=" + n.file(fmt.Sprintf("\ufeffspec:\r\n  nodeSelector: {pool: %s}\r\n  tolerations: [{key: pool, value: %[1]s}]\r\n", n.name))
}

func (n *namespace) addNode() *clusterproc.Node {
	n.s.t.Helper()
	node, err := n.AddNode(n.name)
	must.Do(n.s.t, err)
	n.nodes = append(n.nodes, node)
	return node
}

func (n *namespace) newAgent(flags ...string) *agent {
	a := n.s.newAgent(append([]string{"--runtime", "kubernetes", "--namespace", n.name, "--sidecar-image", n.usherImage}, flags...)...)
	// The game's ports are on the nodes, so one of that range is free here.
	a.env = []string{"KUBECONFIG=" + n.Kubeconfig, fmt.Sprint("USHER_SIDECAR_LISTEN=", n.Outside, ":", a.high)}
	a.high--
	n.s.t.Cleanup(n.explainFailure)
	return a
}

// startAgent fails the test if a pod outlasts its process.
func (n *namespace) startAgent(flags ...string) *agent {
	n.s.t.Helper()
	a := n.newAgent(flags...)
	a.leftInCluster = func() []string { return strings.Fields(n.kubectl("get", "pods", "--output=name")) }
	a.restart()
	return a
}

func (n *namespace) explainFailure() {
	if n.s.t.Failed() {
		events, _ := n.Kubectl("", "--namespace", n.name, "get", "events,pods")
		logs, _ := n.Kubectl("", "--namespace", n.name, "logs", "--selector=usher-rooms.github.io/agent", "--container=usher", "--tail=30", "--prefix")
		n.s.t.Log(events, logs, n.node.Complaints(n.name))
	}
}

func podOf(process string) string { return "usher-" + strings.TrimPrefix(process, "proc_") }

func (n *namespace) pod(process string) (pod corev1.Pod) {
	n.s.t.Helper()
	must.Do(n.s.t, json.Unmarshal([]byte(n.kubectl("get", "pod", podOf(process), "--output=json")), &pod))
	return pod
}

// evict asks as kubectl drain and the autoscalers do.
func (n *namespace) evict(process string) error {
	_, err := n.Kubectl(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, podOf(process)),
		"create", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s/eviction", n.name, podOf(process)), "--filename", "-")
	return err
}
