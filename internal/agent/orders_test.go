package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func about(do agentapi.Action, room api.HostedRoom) agentapi.Order {
	return agentapi.Order{Do: do, Room: &room}
}

func TestRoomsFileFollowsTheOrders(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{}, room("a", "1"))
	for _, step := range []struct {
		order agentapi.Order
		want  []api.HostedRoom
	}{
		{about(agentapi.DoOpen, room("b", "1")), []api.HostedRoom{room("a", "1"), room("b", "1")}},
		{about(agentapi.DoOpen, room("a", "1")), []api.HostedRoom{room("a", "1"), room("b", "1")}},
		{about(agentapi.DoOpen, room("a", "2")), []api.HostedRoom{room("b", "1"), room("a", "2")}},
		{about(agentapi.DoRemove, room("a", "1")), []api.HostedRoom{room("b", "1"), room("a", "2")}},
		{about("from-the-future", room("a", "2")), []api.HostedRoom{room("b", "1"), room("a", "2")}},
		{about(agentapi.DoRemove, room("b", "1")), []api.HostedRoom{room("a", "2")}},
	} {
		r.order("p1", step.order)
		r.equal(fmt.Sprint("rooms after ", step.order.Do, *step.order.Room), p.rooms(), step.want)
	}
	r.equal("reported rooms", r.later("p1").Rooms, map[string]string{"a": "2"})
	r.order("p1", about(agentapi.DoRemove, room("a", "2")))
	r.equal("no rooms", p.rooms(), []api.HostedRoom{})
}

func TestOtherUsersCanReadAtMostTheRoomsFileOfAPlainProcess(t *testing.T) {
	for runtime, want := range map[api.Runtime][]string{api.RuntimeProcess: {"rooms/p1/rooms.json"}, api.RuntimeContainer: nil} {
		r := newRig(t)
		r.config.Runtime = runtime
		// The runtime opens this folder.
		os.Chmod(r.start().run("p1", api.Deployment{}, room("a", "1")).spec.RoomsDir, 0o755)
		r.agent.Stop()
		var readable []string
		filepath.WalkDir(r.config.DataDir, func(path string, entry fs.DirEntry, _ error) error {
			switch mode := must.Get(entry.Info()).Mode(); {
			case entry.IsDir() && mode&0o001 == 0:
				return fs.SkipDir
			case !entry.IsDir() && mode&0o004 != 0:
				readable = append(readable, must.Get(filepath.Rel(r.config.DataDir, path)))
			}
			return nil
		})
		r.equal("readable files", readable, want)
	}
}

func TestOpenIsNotDoneWhileTheRoomIsNotInTheFile(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{})
	os.Remove(r.agent.folder.path(draftsDir))
	r.usher.send("p1", about(agentapi.DoOpen, room("a", "1")))
	r.eventually("a second attempt", func() bool { return strings.Count(r.logged.get(), "cannot be carried out yet") > 1 })
	r.equal("reported rooms", len(r.later("p1").Rooms), 0)
	os.Mkdir(r.agent.folder.path(draftsDir), closed)
	r.eventually("the order to be done", func() bool { return len(r.usher.pending.get()) == 0 })
	r.equal("rooms", p.rooms(), []api.HostedRoom{room("a", "1")})
}

func TestProcessThatTheAgentNeverHadIsReportedLost(t *testing.T) {
	r := newRig(t).start()
	r.usher.answerAll(agentapi.VerdictRetry)
	r.order("p1", agentapi.Order{Do: agentapi.DoStop})
	r.equal("failure", r.later("p1").Failure, agentapi.FailureLost)
	r.usher.send("p2", about(agentapi.DoOpen, room("a", "1")))
	r.equal("failure", r.later("p2").Failure, agentapi.FailureLost)
	r.equal("opens that wait for usher to take the loss", len(r.usher.pending.get()), 1)
	r.usher.answerAll(agentapi.VerdictKeep)
	r.orderStart("p1", api.Deployment{})
	r.equal("running after a late start", r.agent.Running(), 0)
}

func TestProcessIDThatIsNoFileNameIsIgnored(t *testing.T) {
	r := newRig(t).start()
	r.orderStart("../p1", api.Deployment{})
	r.equal("running", r.agent.Running(), 0)
}

func TestSecondStopOnlyBringsTheSignalForward(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{StopGraceMS: 7000})
	r.order("p1", agentapi.Order{Do: agentapi.DoStop, DelayMS: 3_600_000})
	r.equal("status", r.later("p1").Status, api.ProcessStopping)
	r.equal("signals during the delay", len(p.graces.get()), 0)
	r.usher.send("p1", agentapi.Order{Do: agentapi.DoStop, DelayMS: 200})
	r.order("p1", agentapi.Order{Do: agentapi.DoStop, DelayMS: 3_600_000})
	r.eventually("the signal", func() bool { return len(p.graces.get()) > 0 })
	r.usher.answerAll(agentapi.VerdictStop)
	r.later("p1")
	r.equal("signals", p.graces.get(), []time.Duration{7 * time.Second})
}

func TestOnlyAnUncleanEndHasALogTail(t *testing.T) {
	r := newRig(t).start()
	clean, crash, long := r.run("clean", api.Deployment{}), r.run("crash", api.Deployment{}), r.run("long", api.Deployment{})
	r.orderStart("unbound", api.Deployment{})
	unbound := r.launched("unbound")
	clean.print("bye\n")
	unbound.print("usage\n")
	crash.print("old\n" + strings.Repeat("line\n", logfile.TailLines))
	long.print(strings.Repeat("é\xff", 5000) + "the end")
	r.equal("clean", r.end(clean, 0).LogTail, "")
	r.equal("never bound", r.end(unbound, 0).LogTail, "usage\n")
	got := r.end(crash, 3)
	r.equal("crash", []any{got.ExitCode, got.Bound, got.LogTail}, []any{3, true, strings.Repeat("line\n", logfile.TailLines)})
	if tail := r.end(long, 1).LogTail; len(tail) > agentapi.LogTailBytes || !utf8.ValidString(tail) || !strings.HasSuffix(tail, "the end") {
		t.Errorf("a tail of %d bytes: %q", len(tail), tail)
	}
}

func TestPortsStayUsedUntilTheProcessIsRemoved(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{})
	p.removeErr.set(errors.New("the engine is down"))
	p.exit(1)
	r.machineShows("its port used", func(m agentapi.Machine) bool { return m.Processes == 0 && m.Ports.Used == 1 })
	r.restart(func() { p.removeErr.set(nil) })
	r.machineShows("its port free", func(m agentapi.Machine) bool { return m.Ports.Used == 0 })
	r.equal("removed", p.gone.get(), true)
}

func (r *rig) chunk(order string) agentapi.LogChunk {
	r.Helper()
	index := func() int {
		return slices.IndexFunc(r.usher.chunks.get(), func(c agentapi.LogChunk) bool { return c.Order == order })
	}
	r.eventually("a chunk of logs", func() bool { return index() >= 0 })
	chunk := r.usher.chunks.get()[index()]
	chunk.Order = ""
	return chunk
}

func TestLogsAreAnsweredWithoutHoldingUpThePoll(t *testing.T) {
	r := newRig(t).start()
	ask := func(id string, ask agentapi.LogAsk) string {
		return r.order(id, agentapi.Order{Do: agentapi.DoLogs, Logs: &ask})
	}
	p := r.run("p1", api.Deployment{})
	r.equal("before any output", r.chunk(ask("p1", agentapi.LogAsk{WaitMS: 20})), agentapi.LogChunk{})
	p.print("one\ntwo\n")
	follow := ask("p1", agentapi.LogAsk{Offset: 8, WaitMS: 30_000})
	r.equal("tail", r.chunk(ask("p1", agentapi.LogAsk{Tail: new(1)})), agentapi.LogChunk{Data: []byte("two\n"), Next: 8})
	p.print("three\n")
	r.equal("follow", r.chunk(follow), agentapi.LogChunk{Data: []byte("three\n"), Next: 14})
	follow = ask("p1", agentapi.LogAsk{Offset: 14, WaitMS: 30_000})
	r.end(p, 0)
	r.equal("end", r.chunk(follow), agentapi.LogChunk{Next: 14, Ended: true})
	r.equal("unknown", r.chunk(ask("p2", agentapi.LogAsk{})), agentapi.LogChunk{Ended: true, Missing: true})
}

func TestStoppedProcessesGoByAgeNumberAndSize(t *testing.T) {
	r := newRig(t).start()
	for _, id := range []string{"a", "b", "c"} {
		p := r.run(id, api.Deployment{})
		p.print(strings.Repeat("x", 1000))
		r.end(p, 0)
	}
	r.run("live", api.Deployment{})
	r.agent.Stop()
	for _, step := range []struct {
		keep retention
		want []string
	}{
		{keepStopped, []string{"a", "b", "c", "live"}},
		{retention{time.Hour, 2, 1 << 20}, []string{"b", "c", "live"}},
		{retention{time.Hour, 2, 1500}, []string{"c", "live"}},
		{retention{0, 2, 1 << 20}, []string{"live"}},
	} {
		r.agent.sweep(step.keep)
		for _, dir := range []string{processesDir, recordsDir} {
			var left []string
			for _, entry := range must.Get(os.ReadDir(r.agent.folder.path(dir))) {
				left = append(left, strings.TrimSuffix(entry.Name(), ".json"))
			}
			r.equal(fmt.Sprint(dir, " within ", step.keep), left, step.want)
		}
	}
}
