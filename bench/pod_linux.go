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
	if s.warm {
		wanted.Warm = map[string]int{hostedRegion: 1}
		h.deploy(wanted)
		ours, _ := s.sample(h, r.runs, nil)
		return []row{delayRow(s.name, "", ours, nil, s.mostMS)}
	}
	// The kubelet looks at its containers once a second, and so a start depends on where in that second it falls.
	// A removal ends at such a look. The two starts of a pair come equally long after one, and the pairs cover the second.
	var bare []float64
	address := net.JoinHostPort(node.Address, alonePort)
	alone := func() float64 {
		const quiet = 2 * time.Second
		pause := quiet + time.Second*time.Duration(len(bare))/time.Duration(r.runs)
		time.Sleep(quiet)
		bare = append(bare, r.startPod(cluster, address, ""))
		time.Sleep(pause)
		defer time.Sleep(pause)
		return r.startPod(cluster, address, idleSidecar)
	}
	h.deploy(wanted)
	ours, theirs := s.sample(h, r.runs, alone)
	return []row{
		delayRow(s.name, "Kubernetes alone", ours, theirs, s.mostMS),
		delayRow(s.name+", to a bare pod", "with no sidecar and no volume", ours, bare[1:], 0),
	}
}

// idleSidecar gives a pod the shape of usher's, with nothing of usher's in it.
const idleSidecar = `"shareProcessNamespace": true, "volumes": [{"name": "shared", "emptyDir": {}}],
	"initContainers": [{"name": "idle", "image": "` + gameImage + `", "restartPolicy": "Always", "env": [{"name": "PORT", "value": "1024"}],
		"volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}],`

// startPod times Kubernetes's own start of the game, in a pod with some more fields, from the API's answer until a player is inside.
func (r *rig) startPod(cluster *clusterproc.Cluster, address, more string) float64 {
	must.Get(cluster.Kubectl(strings.ReplaceAll(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "alone"}, "spec": {%s
		"automountServiceAccountToken": false, "terminationGracePeriodSeconds": 1, "containers": [{"name": "game", "image": %q,
		"env": [{"name": "PORT", "value": "NUMBER"}], "ports": [{"containerPort": NUMBER, "hostPort": NUMBER}]}]}}`, more, gameImage), "NUMBER", alonePort),
		"create", "--raw", "/api/v1/namespaces/default/pods", "--filename", "-"))
	ms := r.knock(address, time.Now())
	must.Get(cluster.Kubectl("", "delete", "pod", "alone"))
	return ms
}
