//go:build linux

package hosting

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// site is a studio that hosts testdata/stock in one runtime.
type site struct {
	*studio
	// engine is set for containers, namespace for pods, and baseImage for both.
	engine    *engine
	namespace *namespace
	baseImage string
	agent     *agent
}

func newSite(t *testing.T, runtime api.Runtime) *site {
	s := &site{studio: newStudio(t)}
	switch runtime {
	case api.RuntimeContainer:
		s.engine = s.useEngine()
		s.baseImage = s.engine.baseImage
	case api.RuntimeKubernetes:
		s.namespace = s.newNamespace()
		s.baseImage = s.namespace.baseImage
	}
	s.agent = s.addAgent()
	return s
}

// onEverySite is for what every runtime must do.
func onEverySite(t *testing.T, test func(*testing.T, *site)) {
	onSites(t, test, api.RuntimeProcess, api.RuntimeContainer, api.RuntimeKubernetes)
}

func onMachines(t *testing.T, test func(*testing.T, *site)) {
	onSites(t, test, api.RuntimeProcess, api.RuntimeContainer)
}

func onSites(t *testing.T, test func(*testing.T, *site), runtimes ...api.Runtime) {
	t.Parallel()
	for _, runtime := range runtimes {
		t.Run(string(runtime), func(t *testing.T) { test(t, newSite(t, runtime)) })
	}
}

func (s *site) addAgent() *agent {
	switch {
	case s.engine != nil:
		return s.engine.startAgent(s.engine.host)
	case s.namespace != nil && s.agent != nil:
		return s.newNamespace().startAgent()
	case s.namespace != nil:
		return s.namespace.startAgent()
	}
	return s.startAgent()
}

// files are those of a build, beside the server.
type files map[string]string

// stock is the command of the server.
func (s *site) stock(flags ...string) []string {
	if s.baseImage != "" {
		return append([]string{"./stock", "-bind", "0.0.0.0"}, flags...)
	}
	return append([]string{"./stock"}, flags...)
}

// deployLine is the arguments of usher deploy. Flags are split at spaces, and a _ in one is a space.
func (s *site) deployLine(build files, flags string, command []string) []string {
	dir := s.t.TempDir()
	must.Do(s.t, os.WriteFile(filepath.Join(dir, "stock"), must.Get(os.ReadFile(binary("stock"))), 0o755))
	for name, text := range build {
		must.Do(s.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must.Do(s.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	args := []string{"deploy", "--fleet", fleet, dir}
	if s.baseImage != "" && build["Dockerfile"] == "" {
		args = append(args, "--base-image", s.baseImage)
	}
	for flag := range strings.FieldsSeq(flags) {
		args = append(args, strings.ReplaceAll(flag, "_", " "))
	}
	return slices.Concat(args, []string{"--"}, command)
}

// release deploys with no trial.
func (s *site) release(build files, flags string, command []string) {
	s.t.Helper()
	s.cli(s.deployLine(build, "--activate now "+flags, command)...)
}

func (s *studio) openWith(name, config string) api.Room {
	s.t.Helper()
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Name: name, Config: json.RawMessage(config)})
	must.Do(s.t, err)
	return s.connect(name)
}

// answer returns the server's answer to a line.
func (s *studio) answer(room api.Room, words ...any) string {
	s.t.Helper()
	p := s.dial(room)
	p.conn.SetDeadline(time.Now().Add(time.Minute))
	p.say(words...)
	answer, err := io.ReadAll(p.conn)
	must.Do(s.t, err)
	return string(answer)
}

func (s *studio) wantAnswer(room api.Room, want string, words ...any) {
	s.t.Helper()
	if got := s.answer(room, words...); got != want {
		s.t.Errorf("%s answers %v with %q, want %q", room.Name, words, got, want)
	}
}

// suspend returns the log of the room's process, once that has stopped.
func (s *studio) suspend(room api.Room) string {
	s.t.Helper()
	must.Do(s.t, s.admin.SuspendRoom(s.ctx, fleet, room.Name))
	s.awaitStop(room.Instance, api.StopEmpty)
	return s.awaitLog(room.Instance, "")
}

// fails returns the output of a command that has to fail, and to say these things.
func (s *studio) fails(args []string, parts ...string) {
	s.t.Helper()
	output, code := s.startCLI(args...).Wait()
	if code != 1 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(output, part) }) {
		s.t.Errorf("want exit code 1 with %q, and got %d after:\n%s", parts, code, output)
	}
}
