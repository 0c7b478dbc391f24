package agent

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestProcessRunsOnlyOnceUsherKeepsIt(t *testing.T) {
	r := newRig(t).start()
	r.usher.answerAll(agentapi.VerdictRetry)
	r.orderStart("p1", api.Deployment{})
	if got := r.later("p1"); got.Status != api.ProcessStarting || got.Port != r.low || got.KeyHash == "" || got.AgeMS != 0 || r.runtime.find("p1") != nil {
		t.Fatalf("before a verdict: %+v, started %v", got, r.runtime.find("p1") != nil)
	}
	r.usher.answerAll(agentapi.VerdictKeep)
	r.launched("p1")
	r.orderStart("p1", api.Deployment{})
	r.reported("p1", "with an age", func(p agentapi.ProcessReport) bool { return p.AgeMS > 0 })
	r.equal("status before the bind", r.later("p1").Status, api.ProcessStarting)
	r.equal("starts after a repeated order", len(r.runtime.started.get()), 1)
}

func TestLateCopyIsNeverRun(t *testing.T) {
	r := newRig(t).start()
	r.usher.answerAll(agentapi.VerdictStop)
	r.orderStart("p1", api.Deployment{})
	r.equal("failure", r.reaches("p1", api.ProcessStopped).Failure, agentapi.FailureLost)
	r.equal("starts", len(r.runtime.started.get()), 0)
}

func TestProcessGetsItsPortsAndVariables(t *testing.T) {
	r := newRig(t)
	r.config.Runtime, r.config.ProcessURL = api.RuntimeContainer, "http://usher.test"
	first := api.HostedRoom{Name: "match", Session: "s", Config: []byte(`{"map":"<a&b>","n":1.50}`)}
	d := api.Deployment{
		Command: []string{"game", "-p={port}", "{port.voice-chat}", "{other}"}, Port: 7777, Transport: api.TransportUDP,
		ExtraPorts: []api.NamedPort{{Name: "voice-chat"}}, Env: map[string]string{"MODE": "a b", "PORT": "1", "USHER_ROOM": "mine"},
	}
	spec := r.start().run("p1", d, first).spec
	main, extra := strconv.Itoa(r.low), strconv.Itoa(r.low+1)
	r.equal("command", spec.Command, []string{"game", "-p=7777", extra, "{other}"})
	i := slices.IndexFunc(spec.Env, func(v string) bool { return strings.HasPrefix(v, "USHER_KEY=usher_process~dev~arena~p1~") })
	report := r.later("p1")
	r.equal("key's hash", report.KeyHash, agentapi.Hash(strings.TrimPrefix(spec.Env[i], "USHER_KEY=")))
	r.equal("extra ports", report.ExtraPorts, []api.NamedPort{{Name: "voice-chat", Port: r.low + 1, Transport: api.TransportTCP}})
	r.equal("variables", spec.Env, []string{
		"MODE=a b", "PORT=7777", "PORT_VOICE_CHAT=" + extra, "USHER_ENV=dev", "USHER_FLEET=arena", "USHER_INSTANCE=p1", spec.Env[i],
		"USHER_PUBLIC_HOST=127.0.0.1", "USHER_PUBLIC_PORT=" + main, "USHER_PUBLIC_PORT_VOICE_CHAT=" + extra, "USHER_REGION=local",
		"USHER_ROOM=match", "USHER_ROOM_CONFIG=" + string(first.Config), "USHER_TRANSPORT=udp", "USHER_URL=http://usher.test",
	})
	if warm := r.run("p2", d).spec.Env; slices.ContainsFunc(warm, func(v string) bool { return strings.HasPrefix(v, "USHER_ROOM") }) {
		t.Errorf("a warm process got %q", warm)
	}
}

func TestRefusalNamesWhatIsShort(t *testing.T) {
	r := newRig(t).start()
	r.run("p1", api.Deployment{CPU: 0.7, MemoryMB: 60})
	for flag, d := range map[string]api.Deployment{
		"cpu": {CPU: 0.4}, "memory-mb": {MemoryMB: 41}, "ports": {ExtraPorts: []api.NamedPort{{Name: "a"}, {Name: "b"}, {Name: "c"}}},
	} {
		r.orderStart(flag, d)
		if got := r.reaches(flag, api.ProcessStopped); got.Failure != agentapi.FailureRefused || !strings.Contains(got.Error, "--"+flag) {
			t.Errorf("short of %s: %+v", flag, got)
		}
	}
	r.run("p2", api.Deployment{CPU: 0.3, MemoryMB: 40})
	r.machineShows("all granted", func(m agentapi.Machine) bool {
		return m.Processes == 2 && slices.Equal(m.Fleets, []string{"dev/arena"}) &&
			m.CPU == api.Usage{Used: 1} && m.MemoryMB == api.Usage{Used: 100} && m.Ports == api.Usage{Used: 2, Free: 2}
	})
}

func TestPortFreedLongestAgoIsGivenOutAlsoAfterARestart(t *testing.T) {
	r := newRig(t).start()
	a, b, _ := r.run("a", api.Deployment{}), r.run("b", api.Deployment{}), r.run("c", api.Deployment{})
	r.end(b, 0)
	r.end(a, 0)
	r.restart(func() {})
	for i, want := range []int{3, 1, 0} {
		r.equal("port", r.run(fmt.Sprint("next", i), api.Deployment{}).spec.Ports[0].Public, r.low+want)
	}
}

func TestStrangersPortsAreSkippedAndCountedUntilTheyLetGo(t *testing.T) {
	r := newRig(t).start()
	tcp := must.Get(net.Listen("tcp", fmt.Sprint("127.0.0.1:", r.low)))
	udp := must.Get(net.ListenPacket("udp", fmt.Sprint("127.0.0.1:", r.low+1)))
	defer udp.Close()
	r.equal("port", r.run("p1", api.Deployment{}).spec.Ports[0].Public, r.low+2)
	r.machineShows("three used", func(m agentapi.Machine) bool { return m.Ports == api.Usage{Used: 3, Free: 1} })
	tcp.Close()
	r.equal("port let go", r.run("p2", api.Deployment{ExtraPorts: []api.NamedPort{{Name: "b"}}}).spec.Ports[1].Public, r.low)
}

func TestFailedStartSaysWhoseFaultItIs(t *testing.T) {
	r := newRig(t).start()
	for want, cause := range map[agentapi.Failure]error{
		agentapi.FailureStart:   errors.New("no such program"),
		agentapi.FailureRefused: fmt.Errorf("%w: the engine is down", runner.ErrMachine),
	} {
		r.runtime.starting.set(func(context.Context) error { return cause })
		r.orderStart(string(want), api.Deployment{})
		got := r.reaches(string(want), api.ProcessStopped)
		r.equal("failure", []any{got.Failure, got.Error, got.LogTail}, []any{want, cause.Error(), "usher: " + cause.Error() + "\n"})
	}
	r.machineShows("no port used", func(m agentapi.Machine) bool { return m.Ports.Used == 0 })
}

// stallStarts makes starts last until they are given up, and returns a wait for one to begin.
func (r *rig) stallStarts() func() {
	var begun atomic.Bool
	r.runtime.starting.set(func(ctx context.Context) error {
		begun.Store(true)
		<-ctx.Done()
		return ctx.Err()
	})
	return func() { r.eventually("a start", begun.Load) }
}

func TestStopGivesUpAStart(t *testing.T) {
	r := newRig(t).start()
	begun := r.stallStarts()
	r.orderStart("p1", api.Deployment{})
	begun()
	r.order("p1", agentapi.Order{Do: agentapi.DoStop, DelayMS: 3_600_000})
	r.equal("failure", r.reaches("p1", api.ProcessStopped).Failure, agentapi.FailureLost)
}

// pack makes a build of one program, named game.
func pack(program []byte) (id string, packed *bytes.Buffer) {
	packed = new(bytes.Buffer)
	w := tar.NewWriter(packed)
	w.WriteHeader(&tar.Header{Name: "game", Mode: 0o755, Size: int64(len(program))})
	w.Write(program)
	w.Close()
	return agentapi.Hash(packed.String()), packed
}

func TestBrokenDownloadIsTriedAgainAndAMissingBuildFails(t *testing.T) {
	content := strings.Repeat(rand.Text(), 1000)
	id, packed := pack([]byte(content))
	r := newRig(t).start()
	var calls atomic.Int32
	r.usher.builds.set(func(w http.ResponseWriter, request *http.Request) {
		switch n := calls.Add(1); {
		case request.PathValue("id") != id:
			refuse(w, http.StatusNotFound, api.ErrNotFound)
		case n == 1:
			refuse(w, http.StatusServiceUnavailable, api.ErrUnavailable)
		default:
			w.Header().Set("Content-Length", strconv.Itoa(packed.Len()))
			w.Write(packed.Bytes()[:min(packed.Len(), int(n-2)*10_000+100)])
		}
	})
	r.orderStart("p1", api.Deployment{Build: id})
	r.equal("error", r.reported("p1", "begun or ended", func(p agentapi.ProcessReport) bool { return p.AgeMS > 0 || p.Error != "" }).Error, "")
	r.equal("file", string(must.Get(os.ReadFile(filepath.Join(r.launched("p1").spec.BuildDir, "game")))), content)
	r.orderStart("p2", api.Deployment{Build: agentapi.Hash("another")})
	r.equal("failure", r.reaches("p2", api.ProcessStopped).Failure, agentapi.FailureStart)
}
