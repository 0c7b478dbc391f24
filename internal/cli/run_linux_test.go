package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/internal/testing/testenv/puppet"
	"github.com/usher-rooms/usher/registry/api"
)

// TestRunInAProcess is usher for the tests below, since signals and exit codes take a process.
func TestRunInAProcess(t *testing.T) {
	if len(os.Args) < 3 || os.Args[2] != "run" {
		t.Skip("other tests start this one")
	}
	syscall.Exit(Main(os.Args[2:], os.Stdout, os.Stderr))
}

// running is usher run around a shell script, in which "$@" is a puppet.
type running struct {
	shell
	cmd            *exec.Cmd
	stdin          io.Writer
	stdout, stderr screen
	port           int
}

func (s shell) runScript(port int, flags, script string, steps ...string) *running {
	r := &running{shell: s, port: port}
	line := fmt.Sprintf("-test.run=^TestRunInAProcess$ run --fleet arena --room one --capacity 8 --port %d %s -- sh -c", port, flags)
	r.cmd = exec.Command(must.Get(os.Executable()), append(append(strings.Fields(line), script, "script"), puppet.Command(steps...)...)...)
	r.stdin, r.cmd.Stdout, r.cmd.Stderr, r.cmd.WaitDelay = must.Get(r.cmd.StdinPipe()), &r.stdout, &r.stderr, time.Minute
	must.Get(0, r.cmd.Start())
	s.Cleanup(func() {
		r.cmd.Process.Signal(syscall.SIGTERM)
		r.cmd.Wait()
	})
	return r
}

func (r *running) roomIs(what string, is func(api.Room) bool) (room api.Room) {
	r.Helper()
	testenv.Eventually(r, what, func() (ok bool) {
		found, err := r.api.Room(r.Context(), "arena", "one")
		room = found
		return err == nil && is(room)
	})
	return room
}

func (r *running) hasPlayers(n int) api.Room {
	r.Helper()
	return r.roomIs(fmt.Sprint(n, " players"), func(room api.Room) bool { return room.Players == n })
}

func (r *running) says(out *screen, text string) {
	r.Helper()
	testenv.Eventually(r, text, func() bool { return strings.Contains(out.String(), text) })
}

func (r *running) hasNoRoom() {
	r.Helper()
	if room, err := r.api.Room(r.Context(), "arena", "one"); err == nil {
		r.Fatalf("there is a room: %+v", room)
	}
}

func (r *running) endsWith(code int) {
	r.Helper()
	defer time.AfterFunc(time.Minute, func() { r.cmd.Process.Kill() }).Stop()
	if r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != code {
		r.Fatalf("%v, want %d\n%s", r.cmd.ProcessState, code, &r.stderr)
	}
	r.hasNoRoom()
}

func (s shell) beatsOften() {
	s.beat("arena", "eu", api.Report{Name: "other", Capacity: 1})
	s.ok("fleets set arena --beat-interval 200ms")
}

func TestRunBeatsFromTheBindToTheExit(t *testing.T) {
	s, port := realShell(t), puppet.Port(t)
	address := fmt.Sprint("127.0.0.1:", port)
	r := s.runScript(port, "--region eu --public-host play.example --transport ws", `echo "$PORT {port} [$USHER_KEY]"; echo oops >&2; "$@"; exit $?`, "hangup")
	r.says(&r.stdout, fmt.Sprintf("%d %[1]d []\ndone\n", port))
	r.says(&r.stderr, "oops")
	r.hasNoRoom()

	fmt.Fprintln(r.stdin, "serve tcp", address)
	first := r.hasPlayers(0)
	if first.Region != "eu" || first.Capacity != 8 || first.Connect != (api.Connect{Host: "play.example", Port: port, Transport: "ws"}) {
		t.Errorf("the room is %+v", first)
	}
	conn := must.Get(net.Dial("tcp", address))
	r.hasPlayers(1)
	conn.Close()
	r.hasPlayers(0)
	fmt.Fprintln(r.stdin, "exit")
	r.endsWith(7)

	if second := s.runScript(port, "--transport udp", `exec "$@"`, "serve udp "+address).hasPlayers(0); second.Session == first.Session {
		t.Error("the second run has the first one's session")
	}
}

func TestRunPassesOnSignals(t *testing.T) {
	// Under nohup, the child would inherit that SIGHUP is ignored.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	r := realShell(t).runScript(puppet.Port(t), "", `trap 'echo reloaded' HUP; trap 'echo leaving' TERM; trap 'exit 2' INT
		(trap '' HUP; exec "$@") & while :; do sleep 0.05; done`, "serve tcp 127.0.0.1:{port}")
	r.hasPlayers(0)
	r.cmd.Process.Signal(syscall.SIGHUP)
	r.says(&r.stdout, "reloaded")
	r.cmd.Process.Signal(syscall.SIGTERM)
	r.says(&r.stdout, "leaving")
	r.roomIs("no new players", func(room api.Room) bool { return room.Placement == api.PlacementSelfClosed })
	r.cmd.Process.Signal(syscall.SIGINT)
	if r.endsWith(2); strings.Contains(r.stderr.String(), "--help") {
		t.Errorf("the server's exit code was explained: %s", &r.stderr)
	}
}

func TestRunStopsAWrappedServerOnClose(t *testing.T) {
	s := realShell(t)
	s.beatsOften()
	r := s.runScript(puppet.Port(t), "", `"$@"; exit $?`, "serve tcp 127.0.0.1:{port}")
	r.hasPlayers(0)
	must.Get(0, s.api.DeleteRoom(t.Context(), "arena", "one"))
	r.endsWith(143)
	must.Get(net.Listen("tcp", fmt.Sprint("127.0.0.1:", r.port))).Close()
}

func TestRunKeepsTheServerThroughAnOutage(t *testing.T) {
	s := realShell(t)
	var away atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(os.Getenv("USHER_URL"))))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if away.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	r := s.runScript(puppet.Port(t), "--url "+front.URL, `exec "$@"`, "serve tcp 127.0.0.1:{port}")
	before := r.hasPlayers(0)
	away.Store(true)
	defer must.Get(net.Dial("tcp", fmt.Sprint("127.0.0.1:", r.port))).Close()
	r.says(&r.stderr, "the server keeps running")
	away.Store(false)
	if r.hasPlayers(1).Session != before.Session {
		t.Error("the match became another")
	}
}

func TestRunRefusesBadInputBeforeItStartsAnything(t *testing.T) {
	s := realShell(t)
	const good = "run --fleet arena --room one --port 7777 --capacity 8 "
	for line, want := range map[string]string{
		"run --fleet arena -- true": `"capacity", "port", "room" not set`, good: "command after --",
		good + "--port 70000 -- true": "--port", good + "--transport quic -- true": "--transport", good + "--room a/b -- true": "--room",
	} {
		_, stderr := s.exits(exitUsage, line)
		s.has(stderr, want)
	}
	for program, want := range map[string]string{"no-such-server": "is not on PATH", "./no-such-server": "does not exist"} {
		_, stderr := s.exits(exitFailed, good+"--", program)
		s.has(stderr, want)
	}
}

func TestRunStartsNothingWithAKeyThatCannotBeat(t *testing.T) {
	s := realShell(t)
	for _, key := range []string{"usher_misspelt", decoded[api.Key](s, "keys create board --role viewer").Key} {
		r := s.runScript(puppet.Port(t), "--key "+key, "echo started")
		if r.endsWith(exitFailed); r.stdout.String() != "" {
			t.Errorf("the server ran: %s", &r.stdout)
		}
		s.has(r.stderr.String(), "was not started", "key")
	}
}

func TestRunOverUDPKeepsASeatUntilItIsFreed(t *testing.T) {
	s, port := realShell(t), puppet.Port(t)
	s.beatsOften()
	s.ok("fleets set arena --hold 200ms")
	r := s.runScript(port, "--transport udp", `exec "$@"`, fmt.Sprint("serve udp 127.0.0.1:", port))
	r.hasPlayers(0)
	must.Get(s.api.Reserve(s.Context(), "arena", api.ReservationRequest{Room: "one", Players: []string{"ada"}}))

	// A later hold in another room shows when this one would have lapsed.
	s.beat("arena", "eu", api.Report{Name: "other", Capacity: 1})
	must.Get(s.api.Reserve(s.Context(), "arena", api.ReservationRequest{Room: "other", Players: []string{"bo"}}))
	testenv.Eventually(t, "the later hold to lapse", func() bool { return s.room("other").Free == 1 })
	if free := s.room("one").Free; free != 7 {
		t.Fatalf("%d seats are free", free)
	}
	must.Get(0, s.api.FreeSeat(s.Context(), "arena", "one", "ada"))
	if free := s.room("one").Free; free != 8 {
		t.Fatalf("%d seats are free", free)
	}
}

func TestRunWaitsForTheLogAndSteersThroughTheConsole(t *testing.T) {
	s := realShell(t)
	s.beatsOften()
	r := s.runScript(puppet.Port(t), "--transport udp --ready-log ^heard.go$ --kick-input kick:{player} --stop-input quit",
		`echo "{room} in {dir}"; "$@" </dev/null & while read -r line && [ "$line" != quit ]; do echo "heard $line"; done; kill $!; exit 5`, "serve udp 127.0.0.1:{port}")
	r.says(&r.stdout, "one in "+must.Get(os.Getwd())+"\ndone\n")
	fmt.Fprintln(r.stdin, "wait")
	r.says(&r.stdout, "heard wait")
	r.hasNoRoom()
	fmt.Fprintln(r.stdin, "go")
	r.hasPlayers(0)

	for _, player := range []string{"x;quit", "mallory"} {
		must.Do(t, s.api.RemovePlayer(t.Context(), "arena", "one", player))
	}
	r.says(&r.stdout, "heard kick:mallory")
	must.Do(t, s.api.DeleteRoom(t.Context(), "arena", "one"))
	if r.endsWith(5); strings.Count(r.stdout.String(), "heard") != 3 {
		t.Errorf("it said:\n%s", &r.stdout)
	}
}

func TestRunCountsPlayersByAQuery(t *testing.T) {
	status := must.Get(net.ListenPacket("udp", "127.0.0.1:0"))
	defer status.Close()
	go func() {
		for packet := make([]byte, 100); ; {
			_, from, err := status.ReadFrom(packet)
			if err != nil {
				return
			}
			status.WriteTo([]byte("\xff\xff\xff\xffinfoResponse\n\\clients\\5\\g_humanplayers\\3"), from)
		}
	}()
	flags := fmt.Sprint("--query quake3 --stop-signal int --query-port ", status.LocalAddr().(*net.UDPAddr).Port)
	r := realShell(t).runScript(puppet.Port(t), flags, `trap 'kill $!; exit 4' INT; "$@" & wait`, "serve tcp 127.0.0.1:{port}")
	r.hasPlayers(3)
	r.cmd.Process.Signal(syscall.SIGTERM)
	r.endsWith(4)
}
