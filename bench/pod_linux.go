package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/testing/clusterproc"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

const gameImage, alonePort = "localhost/game:1", "6999"

func (r *rig) kubeconfigFile() string { return filepath.Join(r.dir, "kubeconfig") }

func (s starting) measurePod(r *rig) []row {
	if err := clusterproc.Available(); err != nil {
		return skipped(s.name, err)
	}
	cluster := must.Get(clusterproc.Start())
	r.onClose(func() { check(cluster.Close()) })
	usher, command := must.Get(cluster.AddUsher(r.usher)), gameCommand("/game", s.sdk)
	check(cluster.AddImage(gameImage, clusterproc.Image{Entrypoint: command}, map[string]string{"/game": r.game}))
	node := must.Get(cluster.AddNode(""))
	check(os.WriteFile(r.kubeconfigFile(), must.Get(os.ReadFile(cluster.Kubeconfig)), 0o600))
	h := r.startHost("--runtime", "kubernetes", "--sidecar-image", usher, "--sidecar-listen", cluster.Outside+":0")

	wanted := api.DeploymentRequest{Image: gameImage}
	// The last pod's removal, and the next warm one's start, go on after usher has heard of them.
	quiet := func() { time.Sleep(3 * time.Second) }
	alone := func() float64 {
		quiet()
		defer quiet()
		return r.startPod(cluster, net.JoinHostPort(node.Address, alonePort))
	}
	if s.warm {
		wanted.Warm, alone = map[string]int{hostedRegion: 1}, nil
	}
	h.deploy(wanted)
	ours, theirs := s.sample(h, r.runs, alone)
	return []row{delayRow(s.name, "Kubernetes alone", ours, theirs, s.mostMS)}
}

// startPod times Kubernetes's own start of the game, in a pod with no sidecar, from the API's answer until a player is inside.
func (r *rig) startPod(cluster *clusterproc.Cluster, address string) float64 {
	must.Get(cluster.Kubectl(strings.ReplaceAll(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "alone"}, "spec": {
		"automountServiceAccountToken": false, "terminationGracePeriodSeconds": 1, "containers": [{"name": "game", "image": %q,
		"env": [{"name": "PORT", "value": "NUMBER"}], "ports": [{"containerPort": NUMBER, "hostPort": NUMBER}]}]}}`, gameImage), "NUMBER", alonePort),
		"create", "--raw", "/api/v1/namespaces/default/pods", "--filename", "-"))
	ms := r.knock(address, time.Now())
	must.Get(cluster.Kubectl("", "delete", "pod", "alone"))
	return ms
}
