//go:build linux

package install

import (
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const version = "v0.0.1-trial"

var (
	scratch string
	publish sync.Once
)

func TestMain(m *testing.M) {
	scratch, _ = os.MkdirTemp("", "usher-install")
	code := m.Run()
	os.RemoveAll(scratch)
	os.Exit(code)
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program, err)
		}
	}
}

// try runs commands in a folder. The Go settings let every build here share what is compiled.
func try(dir, commands string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-ec", commands)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{
		"CGO_ENABLED=0", "GOFLAGS=" + os.Getenv("GOFLAGS") + " -trimpath -modcacherw", "GIT_CONFIG_GLOBAL=/dev/null", "MAKEFLAGS=", "VERSION=", "PLATFORMS=",
	}, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func shell(t *testing.T, dir, commands string, env ...string) string {
	t.Helper()
	out, err := try(dir, commands, env...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", commands, err, out)
	}
	return out
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

// origin returns the URL of a repository that has the checkout as it is now, committed or not, under a tag.
func origin(t *testing.T) string {
	t.Helper()
	need(t, "git")
	dir := filepath.Join(scratch, "origin")
	publish.Do(func() {
		must.Do(t, fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (slices.Contains([]string{".git", ".tools", "bin", "dist"}, name) || entry.Name() == "node_modules"):
				return fs.SkipDir
			case entry.IsDir():
				return os.MkdirAll(filepath.Join(dir, name), 0o755)
			case !entry.Type().IsRegular() || name == ".git":
				return nil
			}
			data, _ := os.ReadFile(filepath.Join("../..", name))
			return os.WriteFile(filepath.Join(dir, name), data, 0o644)
		}))
		shell(t, dir, "git init -q -b main; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm Trial; git tag "+version)
	})
	return "file://" + dir
}

func clone(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	shell(t, dir, "git clone -q "+origin(t)+" .")
	return dir
}

// start runs an installed usher in an empty folder, until it has printed its link.
func start(t *testing.T, program, command string) (url, key string) {
	t.Helper()
	home := t.TempDir()
	p := harness.NewPrograms(t).Start([]string{"HOME=" + home, "XDG_STATE_HOME=", "TMPDIR=" + home}, "sh", "-c", `cd && exec "$0" "$1" --listen 127.0.0.1:0`, program, command)
	t.Cleanup(func() {
		p.Cmd.Process.Signal(syscall.SIGTERM)
		if output, code := p.Wait(); code != 0 {
			t.Errorf("exit code %d after:\n%s", code, output)
		}
	})
	return p.Await(`(http://\S+)/ui/#key=`), p.Await(`export USHER_KEY=(\S+)\n`)
}

// serves takes a beat, seats a player, and fetches the dashboard.
func serves(t *testing.T, url, key string) {
	t.Helper()
	usher, err := client.New(client.Options{URL: url, Key: key})
	must.Do(t, err)
	_, err = usher.Beat(t.Context(), "arena", api.Beat{Instance: "pod", Rooms: []api.Report{{Name: "match-1", Capacity: 2}}})
	must.Do(t, err)
	seat, err := usher.Reserve(t.Context(), "arena", api.ReservationRequest{Players: []string{"ada"}})
	must.Do(t, err)
	admitted, err := usher.Admit(t.Context(), "arena", "match-1", seat.Tickets[0].Ticket)
	if err != nil || admitted.Player != "ada" {
		t.Errorf("got %+v, %v", admitted, err)
	}
	for path, want := range map[string]string{"/ui/": "<title>", "/ui/lib/preact.mjs": "export"} {
		response, err := http.Get(url + path)
		must.Do(t, err)
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		expect(t, string(page), want)
	}
}

// works tries what a new user does first.
func works(t *testing.T, program string) {
	t.Helper()
	expect(t, shell(t, t.TempDir(), program+" version"), "usher "+version+" go", " commit "+shell(t, scratch+"/origin", "git rev-parse HEAD")[:12]+"\n")
	url, key := start(t, program, "serve")
	serves(t, url, key)

	url, key = start(t, program, "demo")
	demo, err := client.New(client.Options{URL: url, Key: key})
	must.Do(t, err)
	for _, hosting := range []api.Hosting{api.HostingExternal, api.HostingPooled} {
		testenv.Eventually(t, "the demo's "+string(hosting)+" rooms", func() bool {
			page, _ := demo.RoomPage(t.Context(), api.RoomsQuery{Hosting: hosting, Status: api.StatusActive})
			return len(page.Rooms) > 0
		})
	}
}
