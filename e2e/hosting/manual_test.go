//go:build linux

package hosting

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// commandsWith returns the manual's first block of commands that has a text. Its /tmp/game is one of this run's own.
func commandsWith(t *testing.T, text string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/hosting.md")
	must.Do(t, err)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			return strings.ReplaceAll(block[1], "/tmp/game", filepath.Join(installed(), "game"))
		}
	}
	t.Fatalf("the manual has no commands with %q", text)
	return ""
}

// installed is the folder of what the manual builds.
func installed() string { return filepath.Join(binaries, "manual") }

var installation struct {
	sync.Once
	output []byte
	err    error
}

// reader is a new user, who has followed the manual up to a running agent.
type reader struct {
	*studio
	// env keeps the defaults' ports and folders apart from those of other tests.
	env    []string
	engine *engine
}

func newReader(t *testing.T, runtime api.Runtime) *reader {
	t.Parallel()
	build := exec.Command("sh", "-ec", commandsWith(t, "go install"))
	build.Dir, build.Env = "../..", append(os.Environ(), "GOBIN="+installed())
	installation.Do(func() { installation.output, installation.err = build.CombinedOutput() })
	if installation.err != nil {
		t.Fatalf("%v: %s", installation.err, installation.output)
	}

	s := &studio{t: t, ctx: context.WithoutCancel(t.Context()), dir: t.TempDir()}
	s.Programs = harness.NewPrograms(t)
	ports := harness.ClaimPorts(t)
	r := &reader{studio: s, env: []string{
		"PATH=" + installed() + ":" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir,
		"USHER_LISTEN=127.0.0.1:0", "USHER_PING_LISTEN=127.0.0.1:0", "USHER_PORTS=" + ports,
	}}
	startAgent := commandsWith(t, "usher agent\n")
	if runtime == api.RuntimeContainer {
		r.engine = s.useEngine()
		r.env, startAgent = append(r.env, "DOCKER_HOST="+r.engine.host), commandsWith(t, "--runtime container")
	}

	// With exec, ending the shell ends the program.
	serve := r.shell("exec " + commandsWith(t, "usher serve"))
	key, url := serve.Await(`export USHER_KEY=(\S+)\n`), serve.Await(`"url":"(http://[^"]+)"`)
	s.frontEnd = &frontEnd{serve: serve, url: url, admin: s.client(url, key)}
	r.env = append(r.env, "USHER_KEY="+key, "USHER_URL="+url)

	a := &agent{s: s, dir: filepath.Join(s.dir, ".local/state/usher/agent")}
	_, err := fmt.Sscanf(ports, "%d-%d", &a.low, &a.high)
	must.Do(t, err)
	a.Program = r.shell(strings.Replace(startAgent, "usher agent", "exec usher agent", 1))
	a.id = a.Await(`"machine":"([^"]+)".*the agent is running`)
	s.agents = append(s.agents, a)
	t.Cleanup(s.clearMachines)
	a.awaitMachine("the machine to be heard", func(m api.Machine) bool { return m.Runtime == runtime })
	if r.engine != nil {
		r.engine.expectNoneLeft(a)
	}
	return r
}

// shell runs commands in the test's folder, until one fails.
func (r *reader) shell(commands string) *harness.Program {
	return r.Start(r.env, "sh", "-ec", "cd; "+commands)
}

// expect waits for a shell to end well, with these patterns in its output.
func (r *reader) expect(shell *harness.Program, patterns ...string) {
	r.t.Helper()
	for _, pattern := range patterns {
		shell.Await(pattern)
	}
	if output, code := shell.Wait(); code != 0 {
		r.t.Fatalf("exit code %d after:\n%s", code, output)
	}
}

func onBothRuntimes(t *testing.T, test func(*testing.T, *reader)) {
	t.Parallel()
	for _, runtime := range []api.Runtime{api.RuntimeProcess, api.RuntimeContainer} {
		t.Run(string(runtime), func(t *testing.T) { test(t, newReader(t, runtime)) })
	}
}

func TestManualLeadsFromNothingToAPlayerAndAnIdleStop(t *testing.T) {
	onBothRuntimes(t, func(t *testing.T, r *reader) {
		must.Do(t, os.WriteFile(filepath.Join(r.dir, "typed"), []byte("guess 0\n"), 0o600))
		shells := map[string]*harness.Program{}
		for _, name := range []string{"guess", "guess-udp"} {
			shells[name] = r.shell("exec <typed; " + commandsWith(t, "usher deploy --fleet "+name+" "))
		}
		for name, transport := range map[string]api.Transport{"guess": api.TransportTCP, "guess-udp": api.TransportUDP} {
			r.expect(shells[name], "welcome ada", "higher than 0", `"ada" joined room`, `stopped.* idle`)
			room, err := r.admin.Room(r.ctx, name, "first")
			must.Do(t, err)
			page, err := r.admin.ProcessPage(r.ctx, name, api.ProcessesQuery{})
			must.Do(t, err)
			// One was the trial.
			if room.Status != api.StatusSuspended || len(page.Processes) != 2 || page.Processes[0].Transport != transport {
				t.Errorf("the room is %s, and the processes are %s", show(room), show(page))
			}
		}
		r.expect(r.shell("usher rooms connect guess/first"), `tcp 127\.0\.0\.1:\d+`)
	})
}

// exportedServer sends each player a file of its data folder.
const exportedServer = `
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
	char text[100];
	int length = read(open("arena_Data/greeting", O_RDONLY), text, sizeof text), s = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	if (argc != 3 || length <= 0) return 1;
	struct sockaddr_in any = {AF_INET, htons(atoi(argv[2]))};
	setsockopt(s, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	if (bind(s, (struct sockaddr *)&any, sizeof any) || listen(s, 8)) return 2;
	for (int c; (c = accept(s, 0, 0)) >= 0; close(c)) write(c, text, length);
}
`

func TestManualDeploysADynamicallyLinkedServerWithItsData(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Missing(t, "gcc", err)
	}
	onBothRuntimes(t, func(t *testing.T, r *reader) {
		must.Do(t, os.WriteFile(filepath.Join(r.dir, "arena.c"), []byte(exportedServer), 0o600))
		r.expect(r.shell("mkdir -p export/arena_Data; printf hello >export/arena_Data/greeting; gcc -o export/arena.x86_64 arena.c"))
		const image = "debian:stable-slim"
		commands := commandsWith(t, "--base-image "+image)
		if r.engine != nil {
			said, code := r.shell(strings.Replace(commands, "--base-image "+image, "", 1)).Wait()
			if code != 1 || !strings.Contains(said, "is dynamically linked") || !strings.Contains(said, "set base_image") {
				t.Errorf("on the empty image: exit code %d after:\n%s", code, said)
			}
			commands = strings.Replace(commands, image, r.engine.baseImage, 1)
		}

		shell := r.shell(commands)
		conn, err := net.Dial("tcp", shell.Await(`(?m)^tcp (\S+)\n`))
		must.Do(t, err)
		defer conn.Close()
		conn.SetDeadline(time.Now().Add(time.Minute))
		if got, err := io.ReadAll(conn); string(got) != "hello" {
			t.Errorf("the server said %q, %v", got, err)
		}
	})
}
