//go:build linux

package hosting

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const chart = "../../deploy/helm/usher"

func (n *namespace) helm(args ...string) (string, error) {
	output, err := n.Command("helm", append(args, "--namespace", n.name)...).CombinedOutput()
	return string(output), err
}

func TestChartIsInstalledAndAMatchIsPlayedThroughAnUpgrade(t *testing.T) {
	s := &site{studio: newStudio(t)}
	n := s.newNamespace()
	games := &namespace{cluster: n.cluster, s: s.studio, name: "usher-games"}
	t.Cleanup(games.explainFailure)
	t.Cleanup(n.explainFailure)
	s.serve.Kill()
	must.Do(t, n.ServeServices(n.node))
	disk := t.TempDir()
	must.Do(t, os.Chmod(disk, 0o777))
	n.apply(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], hostPath: {path: %s}}}", disk))
	install := func(more ...string) {
		t.Helper()
		if output, err := n.helm(append([]string{"upgrade", "--install", "usher", chart, "--wait", "--timeout=3m", "--set", "image=" + n.usherImage}, more...)...); err != nil {
			t.Fatalf("%v: %s\n%s", err, output, n.kubectl("logs", "--selector=app.kubernetes.io/name=usher"))
		}
	}
	install("--set", "redis=redis://"+s.newWire(n.Outside, s.redis.Addr).addr, "--set", "frontEnd.serviceType=NodePort")

	key := string(must.Get(base64.StdEncoding.DecodeString(n.kubectl("get", "secret/usher", "--output=jsonpath={.data.admin-key}"))))
	s.url = (&url.URL{Scheme: "http", Host: n.node.Address + ":" + n.kubectl("get", "service/usher", "--output=jsonpath={.spec.ports[0].nodePort}")}).String()
	s.admin = s.client(s.url, key)
	testenv.Eventually(t, "the cluster to be a machine", func() bool { machines, _ := s.admin.Machines(s.ctx); return len(machines) == 1 })
	s.cli("deploy", "--key", key, "--fleet", fleet, binary("examplegame"))
	s.create("table")
	room, ann := s.enter("table", "ann")

	install("--reuse-values", "--set", "agent.podTemplate.metadata.labels.studio=ours")
	testenv.Eventually(t, "the new agent to act", func() bool {
		logs, _ := n.Kubectl("", "--namespace", n.name, "logs", "--selector=app.kubernetes.io/component=agent", "--tail=100")
		return strings.Count(logs, "the agent is running") == 1 && !strings.Contains(logs, "a process has stopped")
	})
	if pod := games.pod(s.open("later").Instance); pod.Labels["studio"] != "ours" {
		t.Errorf("a new pod has the labels %v", pod.Labels)
	}
	s.wantUntouched(room)
	s.awaitLog(room.Instance, "ann")
	ann.win()
	s.awaitStop(room.Instance, api.StopEmpty)

	for _, right := range []string{"get secrets --namespace " + n.name, "create pods --namespace " + n.name, "patch nodes", "create pods --subresource exec --namespace usher-games"} {
		if answer, _ := n.Kubectl("", append([]string{"auth", "can-i", "--as", "system:serviceaccount:" + n.name + ":usher-agent"}, strings.Fields(right)...)...); answer != "no\n" {
			t.Errorf("may the agent %s? %s", right, answer)
		}
	}

	s.baseImage = n.baseImage
	s.release(nil, "--key="+key+" --reset all --persist world", s.stock())
	s.wantAnswer(s.open("world"), "<nil>", "write world/map played")
	if output, err := n.helm("uninstall", "usher"); err != nil {
		t.Fatalf("%v: %s\n%s", err, output, n.kubectl("logs", "job/usher-drain"))
	}
	if pods := games.kubectl("get", "pods", "--output=name"); pods != "" {
		t.Errorf("these outlast the chart: %s", pods)
	}
	s.serve = s.startServe("USHER_DATA_DIR=" + disk)
	s.url = s.serve.Await(`"url":"(http://[^"]+)"`)
	s.admin = s.client(s.url, adminKey)
	s.startAgent()
	s.baseImage = ""
	s.release(nil, "--reset all --persist world", s.stock())
	s.wantAnswer(s.connect("world"), "played", "read world/map")
}

func TestChartNamesAValueThatIsMissingOrWrong(t *testing.T) {
	n := newStudio(t).newNamespace()
	for values, cause := range map[string]string{
		"redis=redis://db": "set image", "image=usher": "set redis", "image=usher,redis=redis://db,frontEnd.replicas=2": "need frontEnd.blobStore",
		"image=usher,redis=redis://db,agent.regoin=eu": "regoin", "image=usher,existingSecret=own,frontEnd.blobStore=s3://studio": "replicas: 2",
	} {
		if output, _ := n.helm("template", "usher", chart, "--set", values); !strings.Contains(output, cause) {
			t.Errorf("with %s it says:\n%s", values, output)
		}
	}
}
