package demo_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const usherPackage = "github.com/usher-rooms/usher/cmd/usher"

var binaries string

func TestMain(m *testing.M) {
	binaries, _ = os.MkdirTemp("", "usher-binaries-")
	code := 1
	if out, err := exec.Command("go", "build", "-o", binaries+"/usher", usherPackage).CombinedOutput(); err != nil {
		fmt.Printf("%v: %s", err, out)
	} else {
		code = m.Run()
	}
	os.RemoveAll(binaries)
	os.Exit(code)
}

// run is one `usher demo`.
type run struct {
	t   *testing.T
	cmd *exec.Cmd
	// program is a name of the binary that only this run's processes have.
	program, temp, output string
	url                   string
	*client.Client
}

func prepare(t *testing.T) *run {
	own, _ := os.MkdirTemp(binaries, "")
	own, _ = filepath.EvalSymlinks(own)
	r := &run{t: t, program: own + "/usher", temp: t.TempDir(), output: t.TempDir()}
	if err := os.Link(binaries+"/usher", r.program); err != nil {
		t.Fatal(err)
	}
	r.cmd = exec.Command(r.program, "demo", "--listen", "127.0.0.1:0")
	r.cmd.Env = append(os.Environ(), "TMPDIR="+r.temp, "HOME="+r.temp, "XDG_STATE_HOME=")
	return r
}

func (r *run) start() *run {
	stdout, _ := os.Create(r.output + "/stdout")
	stderr, _ := os.Create(r.output + "/stderr")
	defer stdout.Close()
	defer stderr.Close()
	r.cmd.Stdout, r.cmd.Stderr = stdout, stderr
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := r.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		r.cmd.Process.Signal(syscall.SIGTERM)
		r.cmd.Wait()
		for _, pid := range r.processes() {
			syscall.Kill(pid, syscall.SIGKILL)
		}
		if r.t.Failed() {
			r.t.Logf("the demo said: %s", r.said("stderr"))
		}
	})
	return r
}

func (r *run) said(stream string) string {
	text, _ := os.ReadFile(filepath.Join(r.output, stream))
	return string(text)
}

var link = regexp.MustCompile(`(http://\S+)/ui/#key=(\S+)\n`)

// signIn follows the link that the demo prints.
func (r *run) signIn() *run {
	testenv.Eventually(r.t, "the link", func() bool { return link.MatchString(r.said("stdout")) })
	found := link.FindStringSubmatch(r.said("stdout"))
	if !strings.Contains(r.said("stdout"), "export USHER_KEY="+found[2]+"\n") {
		r.t.Errorf("no export of the link's key in %s", r.said("stdout"))
	}
	r.url = found[1]
	r.Client, _ = client.New(client.Options{URL: r.url, Key: found[2]})
	return r
}

// awaitRoom returns the first room that matches, with its roster.
func (r *run) awaitRoom(what string, q api.RoomsQuery, matches func(api.Room) bool) (found api.Room) {
	r.t.Helper()
	r.await(what, func() bool {
		page, _ := r.RoomPage(r.t.Context(), q)
		for _, room := range page.Rooms {
			if matches(room) {
				found, _ = r.Room(r.t.Context(), room.Fleet, room.Name)
				return matches(found)
			}
		}
		return false
	})
	return found
}

// await asks seldom, since the embedded store shares the machine with other tests.
func (r *run) await(what string, happened func() bool) {
	r.t.Helper()
	testenv.Eventually(r.t, what, func() bool {
		if happened() {
			return true
		}
		time.Sleep(200 * time.Millisecond)
		return false
	})
}

// awaitHosting returns once both hosted fleets run.
func (r *run) awaitHosting() *run {
	for _, fleet := range []string{"number-hunt", "number-hunt-classic"} {
		r.awaitRoom("a room of "+fleet, api.RoomsQuery{Fleet: fleet}, func(room api.Room) bool { return room.Status == api.StatusActive })
	}
	return r
}

func (r *run) processes() (pids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if program, _ := os.Readlink(dir + "/exe"); program == r.program {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (r *run) files() []string {
	files, _ := filepath.Glob(r.temp + "/*")
	return files
}

func (r *run) listening() bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	return err == nil && conn.Close() == nil
}

// stop sends a signal, and wants a quiet end with nothing left.
func (r *run) stop(signal syscall.Signal) {
	r.t.Helper()
	before := r.said("stderr")
	r.cmd.Process.Signal(signal)
	if err := r.cmd.Wait(); err != nil || r.said("stderr") != before {
		r.t.Errorf("it ended with %v, and said %q", err, r.said("stderr"))
	}
	if pids, files := r.processes(), r.files(); len(pids)+len(files) > 0 {
		r.t.Errorf("it left the processes %v and the files %v", pids, files)
	}
}
