//go:build linux

package hosting

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/clusterproc"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestImageWithNoCommandIsPlayedInAPodWithNoRights(t *testing.T) {
	s := newSite(t, api.RuntimeKubernetes)
	s.deploy(api.DeploymentRequest{Image: gameImage, Env: map[string]string{"TOKEN": "a secret $(PORT)"}})
	s.create("table")
	room, ann := s.enter("table", "ann")
	if pod := show(s.namespace.pod(room.Instance)); room.Connect.Host != s.namespace.node.Address || strings.Contains(pod, "serviceaccount") || strings.Contains(pod, "a secret") {
		t.Errorf("the room is %s, in the pod %s", show(room), pod)
	}
	ann.win()
	s.awaitStop(room.Instance, api.StopEmpty)
	testenv.Eventually(t, "the pod's secret to go", func() bool { return !strings.Contains(s.namespace.kubectl("get", "secrets"), podOf(room.Instance)) })

	room = s.open("other")
	s.namespace.kubectl("delete", "pod", podOf(room.Instance), "--wait=false")
	s.awaitStatus("other", api.StatusDestroyed)
	s.awaitLog(room.Instance, "Stopped:shutdown")
}

func TestDeletedPodSavesItsWorldAndItsRoomGoesAsOnCrashSays(t *testing.T) {
	s := newSite(t, api.RuntimeKubernetes)
	s.release(nil, "", s.stock())
	gone, unseen := s.open("gone"), s.open("unseen")
	s.release(nil, "--reset all --persist world", s.stock("-saves-on", "15"))
	kept := s.open("kept")
	s.wantAnswer(kept, "<nil>", "write world/map played")

	s.namespace.kubectl("delete", "pod", podOf(kept.Instance), "--wait=false")
	s.namespace.kubectl("delete", "pod", podOf(gone.Instance), "--force")
	for _, room := range []api.Room{kept, gone} {
		if p := s.awaitStop(room.Instance, api.StopLost); !strings.Contains(p.Error, "deleted") {
			t.Errorf("the process is %s", show(p))
		}
	}
	s.awaitStatus("gone", api.StatusDestroyed)
	s.awaitLog(kept.Instance, "saved")
	s.wantAnswer(s.connect("kept"), "played", "read world/map")

	s.agent.Kill()
	s.namespace.kubectl("delete", "pod", podOf(unseen.Instance), "--force")
	s.agent.restart()
	s.set(api.FleetUpdate{StaleAfterMS: ms(5000)})
	s.awaitStop(unseen.Instance, api.StopLost)
}

func TestPodWithAMatchIsNotEvictedAndASpareIs(t *testing.T) {
	s := newSite(t, api.RuntimeKubernetes)
	s.release(nil, "--warm local=1", s.stock())
	s.awaitWarm(1, 1)
	room := s.open("table")
	spare := s.awaitWarm(1, 1)[0]
	const safe = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	if match, spare := s.namespace.pod(room.Instance), s.namespace.pod(spare.ID); match.Annotations[safe] != "false" || spare.Annotations[safe] != "true" {
		t.Errorf("the match has %v, and the spare %v", match.Annotations, spare.Annotations)
	}
	if err := s.namespace.evict(room.Instance); err == nil || !strings.Contains(err.Error(), "disruption budget") {
		t.Errorf("evicting the match: %v", err)
	}
	must.Do(t, s.namespace.evict(spare.ID))
	s.awaitStop(spare.ID, api.StopLost)
	s.awaitWarm(1, 1)
	s.wantUntouched(room)
}

func TestRoomWaitsForANodeAndNodesComeAndGo(t *testing.T) {
	s := &site{studio: newStudio(t)}
	n := s.newNamespace()
	s.baseImage, s.agent = n.baseImage, n.startAgent(n.inPool())
	s.release(nil, "--start-timeout 5s --on-crash suspend --stop-grace 1s", s.stock())
	s.create("table")
	s.awaitRoom("table", "it to say why it waits", func(r api.Room) bool { return strings.Contains(r.Waiting, "didn't match Pod's node affinity/selector") })
	s.agent.awaitMachine("a pod that waits", func(m api.Machine) bool { return m.Waiting == 1 })
	first := n.addNode()
	room := s.connect("table")
	if room.Connect.Host != first.Address || room.Waiting != "" || len(s.processes("")) != 1 {
		t.Fatalf("the room is %s, of the processes %s", show(room), show(s.processes("")))
	}

	second := n.addNode()
	s.cli("scale", fleet, "--warm", "local=1")
	spare := s.awaitWarm(1, 1)[0]
	if spare.Host != first.Address {
		t.Errorf("with a match on %s, the spare is on %s", first.Address, spare.Host)
	}
	n.kubectl("cordon", first.Name)
	s.awaitProcess(spare.ID, "the spare to leave its node", func(p api.Process) bool { return p.Status == api.ProcessStopped })
	if other := s.open("other"); other.Connect.Host != second.Address {
		t.Errorf("a new room is on %s", other.Connect.Host)
	}
	s.wantUntouched(room)

	// A cloud removes the node of a machine that is gone.
	first.Kill()
	n.kubectl("delete", "node", first.Name)
	s.awaitStop(room.Instance, api.StopLost)
	if room = s.connect("table"); room.Connect.Host != second.Address {
		t.Errorf("the room woke on %s", room.Connect.Host)
	}
}

func TestPodThatAKilledAgentLeftHalfMadeDoesNotWaitForEver(t *testing.T) {
	s := &site{studio: newStudio(t)}
	n := s.newNamespace()
	s.baseImage, s.agent = n.baseImage, n.startAgent(n.inPool())
	s.release(nil, "", s.stock())
	half, whole := s.create("half").Instance, s.create("whole").Instance
	testenv.Eventually(t, "both secrets", func() bool {
		secrets := n.kubectl("get", "secrets")
		return strings.Contains(secrets, podOf(half)) && strings.Contains(secrets, podOf(whole))
	})
	s.agent.Kill()
	n.kubectl("delete", "secret", podOf(half))
	s.agent.restart()
	if p := s.awaitStop(half, api.StopLost); !strings.Contains(p.Error, "while it made the pod") {
		t.Errorf("the process is %s", show(p))
	}
	n.addNode()
	if room := s.connect("whole"); room.Instance != whole {
		t.Errorf("the room is %s", show(room))
	}
	s.wantAnswer(s.connect("half"), "half", "env USHER_ROOM")
}

func TestMatchGoesOnWithoutTheAPIServerAndOnlyOneAgentActs(t *testing.T) {
	s := &site{studio: newStudio(t)}
	n := s.newNamespace()
	toCluster := s.newWire(n.Outside, n.Server)
	s.baseImage, s.agent = n.baseImage, n.newAgent()
	s.agent.env = append(s.agent.env, "KUBECONFIG="+n.file(clusterproc.KubeconfigOf(toCluster.addr, "admin")))
	s.agent.restart()
	s.release(nil, "", s.stock())
	room := s.open("table")

	toCluster.cut(true)
	s.agent.Await("the cluster does not answer")
	s.agent.awaitReports()
	s.wantUntouched(room)
	must.Do(t, s.admin.Console(s.ctx, fleet, "table", "still here"))
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region})
	wantRefusal(t, err, api.ErrNoCapacity, "cannot reach the cluster")
	toCluster.cut(false)
	s.agent.Await("the cluster answers again")

	second := s.agent.startCopy()
	second.Await("stands by")
	s.agent.awaitReports()
	if s.open("other"); strings.Contains(second.Output(), "the agent is running") {
		t.Fatal("both copies act")
	}
	must.Do(t, s.agent.Cmd.Process.Signal(syscall.SIGTERM))
	s.agent.Program = second
	second.Await("the agent is running")
	s.awaitLog(room.Instance, "still here")
	s.wantUntouched(room)
}

func TestUsherOnLoopbackIsOpenToPodsAlone(t *testing.T) {
	s := newSite(t, api.RuntimeKubernetes)
	s.release(nil, "", s.stock())
	agent := s.agent.Await(`"sidecar_url":"(.*?)"`)
	for url, want := range map[string]int{
		s.answer(s.open("table"), "env USHER_URL"): http.StatusOK, agent: http.StatusNotFound, agent + "/usher": http.StatusNotFound,
	} {
		reply, err := http.Get(url + "/readyz")
		must.Do(t, err)
		if reply.Body.Close(); reply.StatusCode != want {
			t.Errorf("%s answers %s", url, reply.Status)
		}
	}
}

func TestWhatKeepsAPodFromRunningReachesTheCaller(t *testing.T) {
	t.Parallel()
	for cause, prepare := range map[string]func(*site){
		"exceeded quota": func(s *site) {
			s.namespace.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: 0}}}")
			testenv.Eventually(s.t, "the quota", func() bool { return s.namespace.kubectl("get", "quota/none", "--output=jsonpath={.status.used}") != "" })
			s.deploy(api.DeploymentRequest{Image: gameImage})
		},
		"localhost/missing:1": func(s *site) {
			s.deploy(api.DeploymentRequest{Image: "localhost/missing:1"})
		},
		"Insufficient memory": func(s *site) {
			s.deploy(api.DeploymentRequest{Image: gameImage, MemoryMB: 1 << 20})
		},
		"deploy that with --image": func(s *site) {
			s.release(files{"Dockerfile": "FROM scratch\nCOPY stock /\n"}, "", s.stock())
		},
		`"./misspelt" does not exist`: func(s *site) {
			s.deploy(api.DeploymentRequest{Image: gameImage, Command: []string{"./misspelt"}})
		},
	} {
		t.Run(cause, func(t *testing.T) {
			s := &site{studio: newStudio(t)}
			s.namespace = s.newNamespace()
			prepare(s)
			s.namespace.startAgent("--image-pull-policy=Never", "--wait-for-node=5s")
			_, err := s.admin.Connection(s.ctx, fleet, s.create("table").Name, time.Minute)
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("the caller gets %v", err)
			}
		})
	}
}

func TestAgentWithNoRightsSaysWhichItLacks(t *testing.T) {
	s := newStudio(t)
	n := s.newNamespace()
	n.kubectl("create", "serviceaccount", "nobody")
	a := n.newAgent()
	a.env = append(a.env, "KUBECONFIG="+n.file(clusterproc.KubeconfigOf(n.Server, strings.TrimSpace(n.kubectl("create", "token", "nobody")))))
	a.Program = a.startCopy()
	if output, code := a.Wait(); code != 1 || !strings.Contains(output, `cannot get resource "leases"`) {
		t.Errorf("it exited with %d after:\n%s", code, output)
	}
}

func TestOneFleetRunsOnMachinesFirstAndThenInTheCluster(t *testing.T) {
	s := newSite(t, api.RuntimeKubernetes)
	plain := s.startAgent("--cpu", "0.1")
	s.release(nil, "--cpu 0.1", s.stock())
	var machines []string
	for i := range 2 {
		room := s.open(fmt.Sprint("table-", i))
		s.wantAnswer(room, room.Name, "env USHER_ROOM")
		machines = append(machines, s.process(room.Instance).Machine)
	}
	if !slices.Equal(machines, []string{plain.id, s.agent.id}) {
		t.Errorf("the rooms are on %v", machines)
	}
}

func TestCommandsSayWhatAPodWaitsForAndAReplacedTrialEnds(t *testing.T) {
	s := newSite(t, api.RuntimeKubernetes)
	s.release(nil, "--memory-mb 999999", s.stock())
	const cause = "its pod waits for a node: .*Insufficient memory"
	creating := s.startCLI("rooms", "create", fleet+"/table", "--region", region)
	s.startCLI(s.deployLine(nil, "", s.stock())...).Await("trial of version 2 has not begun: (" + cause + ")")
	creating.Await("table is starting: (" + cause + ")")
	for _, output := range []string{s.cli("deployments", fleet), s.cli("rooms", "show", fleet+"/table")} {
		if !strings.Contains(output, "Insufficient memory") {
			t.Errorf("it says:\n%s", output)
		}
	}
	starting := s.processes("starting")
	s.cli(s.deployLine(nil, "--memory-mb 100", s.stock())...)
	s.awaitStop(starting[slices.IndexFunc(starting, func(p api.Process) bool { return p.Version == 2 })].ID, api.StopEmpty)
}
