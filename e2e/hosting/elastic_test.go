//go:build linux

package hosting

import (
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *agent) drainAndWait(flags ...string) {
	a.s.t.Helper()
	line := append([]string{"agent", "drain", "--wait", "--url", a.s.url, "--data-dir", a.dir}, flags...)
	if output, code := a.s.Start([]string{"USHER_KEY=" + agentKey}, binary("usher"), line...).Wait(); code != 0 {
		a.s.t.Fatalf("the drain exited with %d after:\n%s", code, output)
	}
}

func TestMachineDrainsItselfByADeadlineAndIsDeleted(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "--persist world", s.stock())
	room := s.open("table")
	s.wantAnswer(room, "<nil>", "write world/map played")
	other := s.addAgent()
	seat := func() error {
		_, err := s.admin.Reserve(s.ctx, fleet, api.ReservationRequest{Players: []string{"ann"}})
		return err
	}
	s.cli("machines", "drain", s.agent.id)
	must.Do(t, seat())
	must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))
	s.cli("machines", "drain", s.agent.id, "--stop-seats")
	wantRefusal(t, seat(), api.ErrNoRoom, "")
	s.cli("machines", "drain", s.agent.id, "--undo")
	must.Do(t, seat())
	if on, elsewhere := s.cli("processes", fleet, "--machine", s.agent.id), s.cli("processes", fleet, "--machine", other.id); !strings.Contains(on, room.Instance) || strings.Contains(elsewhere, room.Instance) {
		t.Errorf("on its machine:\n%s\non the other:\n%s", on, elsewhere)
	}

	wantRefusal(t, s.client(s.url, agentKey).DrainMachine(s.ctx, other.id), api.ErrForbidden, "not this machine's")
	s.agent.drainAndWait("--closes-in", "1s")
	if p := s.process(room.Instance); p.Status != api.ProcessStopped || !strings.Contains(p.Error, "deadline") {
		t.Fatalf("after the wait the process is %s", show(p))
	}
	wantRefusal(t, s.admin.DeleteMachine(s.ctx, s.agent.id), api.ErrMachineInUse, "")
	s.agent.Kill()
	room = s.connect("table")
	s.wantAnswer(room, "played", "read world/map")

	other.Kill()
	await(s.studio, "the deletion", func() (any, error) { return nil, s.admin.DeleteMachine(s.ctx, other.id) }, func(any) bool { return true })
	s.awaitStop(room.Instance, api.StopLost)
	if slices.ContainsFunc(must.Get(s.admin.Machines(s.ctx)), func(m api.Machine) bool { return m.ID == other.id }) {
		t.Error("the machine is still listed")
	}
}

func TestWarmProcessesFollowTheirSettingsAndTheDemandWithNoNewVersion(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "", s.stock())
	s.cli("scale", fleet, "--warm", "local=1", "--warm-percent", "100", "--warm-max", "3")
	s.awaitWarm(1, 1)
	s.open("first")
	s.open("second")
	s.awaitWarm(2, 1)
	s.open("third")
	s.open("fourth")
	s.awaitWarm(3, 1)
	if _, metrics, _ := s.call("GET", "/metrics", ""); !strings.Contains(metrics, `usher_wanted_machines{region="local"} 1`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	for _, name := range []string{"second", "third", "fourth"} {
		must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, name))
	}
	s.awaitWarm(1, 1)

	s.cli("scale", fleet, "--warm", "local=0", "--warm-percent", "0", "--max-processes", "1")
	s.awaitWarm(0, 1)
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region})
	wantRefusal(t, err, api.ErrNoCapacity, "max_processes")
	s.fails([]string{"scale", fleet, "--warm", "local=2"}, "the limit is 1")
	if all := must.Get(s.admin.Deployments(s.ctx, fleet)); len(all) != 1 || all[0].MaxProcesses != 1 {
		t.Errorf("the deployments are %s", show(all))
	}
}

func TestMistypedWarmRegionIsNamedAndCanBeTakenBack(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	for _, command := range [][]string{
		s.deployLine(nil, "--warm locl=1", s.stock()),
		{"scale", fleet, "--warm", "locl=2", "--warm", "local=1"},
	} {
		output := s.cli(command...)
		if strings.Count(output, "Nothing is warm") != 1 || !strings.Contains(output, "machines in: local. If it is a mistake, give --warm locl=0.") || strings.Contains(output, "stays pending") {
			t.Errorf("usher %q says:\n%s", command, output)
		}
	}
	s.awaitWarm(1, 1)
	const cause = "there is no machine in region locl"
	testenv.Eventually(t, "the cause", func() bool {
		return strings.Contains(s.cli("deployments", fleet), cause) && strings.Contains(s.cli("processes", fleet, "--status", "all"), cause)
	})
	if output := s.cli("scale", fleet, "--warm", "locl=0") + s.cli("deployments", fleet); strings.Contains(output, "locl") {
		t.Errorf("after it was taken back, usher says:\n%s", output)
	}
}
