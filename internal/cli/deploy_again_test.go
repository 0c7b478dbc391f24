package cli

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/testing/must"
)

// deployed returns the JSON of a new version, and what was said of it.
func (s shell) deployed(line string) (version, notes string) {
	s.Helper()
	return s.exits(0, "deploy --json --activate now "+line)
}

func TestDeployKeepsTheCurrentSettingsAndSaysWhatChanges(t *testing.T) {
	s := realShell(t)
	inFolderOf(t, map[string]string{"one/server*": aScript, "two/server*": aScript, "two/tool*": aScript, "three/renamed*": aScript})
	s.deployed("--fleet arena one --transport udp --capacity 4 --var A=secret --var B=b --warm eu=1 --stop-input quit --label commit=1 -- -p {port}")

	version, notes := s.deployed("--fleet arena two")
	s.has(version, `"command":["./server","-p","{port}"]`, `"transport":"udp"`, `"capacity":4`, `"env":{"A":"secret","B":"b"}`, `"warm":{"eu":1}`, `"labels":{}`)
	if s.has(notes, "Version 2 has the settings of version 1, but for: build:"); strings.Count(notes, "was") != 1 {
		t.Errorf("it says:\n%s", notes)
	}

	version, notes = s.deployed("--fleet arena three --var A=changed --reset env.B --reset warm --stop-signal int --persist world")
	s.has(version, `"command":["./renamed","-p","{port}"]`, `"env":{"A":"changed"}`, `"on_crash":"suspend"`)
	s.has(notes, "env.A: set env.B: removed", `stop_input: none, was "quit"`, `warm: none, was {"eu":1}`)
	if strings.Contains(notes, "secret") || strings.Contains(notes, "changed") {
		t.Errorf("it shows a variable:\n%s", notes)
	}

	version, _ = s.deployed("--fleet arena --image arena:1")
	s.has(version, `"command":[]`, `"transport":"udp"`)
	version, _ = s.deployed("--fleet arena --reset all -- /opt/server")
	s.has(version, `"transport":"tcp"`, `"capacity":16`)
	_, notes = s.exits(exitUsage, "deploy --fleet arena --reset quary")
	s.has(notes, "query")
}

const deployYAML = `# The arena
fleet: arena
source: export
command: [./server, -port, {port}, 1.10, "{config.map:-dust}"]
transport: udp
extra_ports:
  - {name: query, port: 27015, transport: udp}
templates: server.cfg
idle_timeout_ms: 0
follows_rooms_file: yes
env:
  DEBUG: true
  MOTD: Grüße
  ROOM: {room}
  TOKEN:
`

func TestDeployFileIsAllOfADeploymentHoweverItIsSaved(t *testing.T) {
	s := realShell(t)
	t.Setenv("TOKEN", "007")
	inFolderOf(t, map[string]string{"game/export/server*": aScript, "game/export/server.cfg": ""})
	s.deployed("--fleet arena --capacity 4 -- /opt/server")
	windows := strings.ReplaceAll(deployYAML, "\n", "\r\n")
	for _, text := range []string{deployYAML, "\ufeff---\n" + windows, must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))} {
		os.WriteFile("game/usher.yaml", []byte(text), 0o600)
		version, _ := s.deployed("--file game/usher.yaml --var DEBUG=flag")
		s.has(version, `"command":["./server","-port","{port}","1.10","{config.map:-dust}"]`, `"capacity":16`, `"idle_timeout_ms":0`, `"templates":["server.cfg"]`,
			`"env":{"DEBUG":"flag","MOTD":"Grüße","ROOM":"{room}","TOKEN":"007"}`, `{"name":"query","port":27015,"transport":"udp"}`, `"follows_rooms_file":true`)
	}
	for text, cause := range map[string]string{
		"capacty: 4": `line 1: "capacty" is not one of`, "command: ./server -p 1": "write it as a list", "cpu: 1\ncpu: 2": "already defined",
		"idle_timeout_ms: 5m": "with no unit", "env: [A=1]": "NAME: value", "env:\n\tA: 1": "not tabs",
		"env:\n  NEVER_SET_HERE:": "is not set here", "extra_ports: [{nam: x}]": "nam", "cpu: 1\n---\ncpu: 2": "document",
	} {
		os.WriteFile("bad.yaml", []byte(text), 0o600)
		_, stderr := s.exits(exitFailed, "deploy --fleet arena --file bad.yaml")
		s.has(stderr, "bad.yaml", cause)
	}
}

func TestDeployLeavesOutHistoryAndSecretsAndSaysSo(t *testing.T) {
	s := newDeployRig(t)
	inFolderOf(t, map[string]string{"server*": aScript, ".git/HEAD": "", ".env": "", "mods/.env.local": "", "logs/a.log": "", "logs/keep.log": "", "a.log": ""})
	sent := func() string {
		_, stderr := s.exits(0, "deploy --fleet arena .")
		s.has(stderr, "Left out: ", ".git/")
		build, _ := s.sent()
		return strings.Join(slices.Sorted(maps.Keys(must.Get(archive.Files(bytes.NewReader(build))))), " ")
	}
	if got := sent(); got != "a.log logs/a.log logs/keep.log server" {
		t.Errorf("it sent %s", got)
	}
	os.WriteFile(".usherignore", []byte("\ufeff# logs\r\n*.log \r\n!logs/keep.log\r\n!/.env\r\n"), 0o600)
	if got := sent(); got != ".env logs/keep.log server" {
		t.Errorf("it sent %s", got)
	}
}

func TestArchivesAsPeoplePackThemDeployOrNameTheCause(t *testing.T) {
	s := newDeployRig(t)
	inFolderOf(t, nil)
	pack := func(mode int64, names ...string) {
		var packed bytes.Buffer
		files := tar.NewWriter(&packed)
		for _, name := range names {
			content := "data"
			if strings.HasSuffix(name, "server") && !strings.Contains(name, "._") {
				content = aScript
			}
			files.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))})
			files.Write([]byte(content))
		}
		files.Close()
		os.WriteFile("build.tar", packed.Bytes(), 0o600)
	}
	for what, prepare := range map[string]func(){
		"on Windows, with no executable bit": func() { pack(0o666, "server", "level.pak") },
		"with every bit":                     func() { pack(0o777, "./server", "./level.pak", "./README.txt") },
		"on macOS":                           func() { pack(0o755, "._server", "server", ".DS_Store") },
	} {
		prepare()
		s.ok("deploy --fleet arena build.tar")
		build, request := s.sent()
		dir := t.TempDir()
		must.Do(t, archive.Unpack(bytes.NewReader(build), dir))
		if !slices.Equal(request.Command, []string{"./server"}) || must.Get(os.Stat(dir+"/server")).Mode()&0o111 == 0 {
			t.Errorf("%s: %s", what, must.Get(json.Marshal(request)))
		}
	}
	pack(0o755, "._Linux", "Linux/server", "Linux/level.pak")
	for line, code := range map[string]int{"": exitUsage, "-- ./server": exitFailed} {
		_, stderr := s.exits(code, "deploy --fleet arena build.tar "+line)
		s.has(stderr, `all of it lies in the folder "Linux"`)
	}
	pack(0o755, "server", `data\level.pak`)
	_, stderr := s.exits(exitFailed, "deploy --fleet arena build.tar")
	s.has(stderr, "backslashes")
}

func TestDeployRefusesFieldsThatCannotWork(t *testing.T) {
	s := realShell(t)
	inFolderOf(t, map[string]string{"game/server*": aScript, "game/server.cfg": "map {config.map}"})
	for line, cause := range map[string]string{
		"--rooms-per-process 2 -- --map={config.map}": "must be 1 with {config.map}", "--rooms-per-process 2 --template server.cfg": "must be 1 with {config.map}",
		"--rooms-per-process 2 --persist world": "must be 1 with persist", "--warm eu=1 --persist world": "before its room is known",
		"--template ../server.cfg": "leads out", "--template missing.cfg": "not a plain file of the build", `--persist a\..\..\b`: "leads out",
		"--persist /var/world": "leads out", "--persist world,logs": "by itself", "--persist a --persist a/b": "overlap", "--query a2s": "over UDP", "--ready-log (": "ready_log",
		"--kick-input kick": "{player}", "--stop-signal KILL": "not one of", "--stop-signal INT --stop-input quit": "in one way",
		"-- /bin/sh -c {config.map}": "as code", "-- {config.program}": "cannot name the program",
	} {
		_, stderr := s.exits(exitFailed, "deploy --fleet arena game "+line)
		s.has(stderr, cause)
	}
	if made, _ := s.api.Deployments(t.Context(), "arena"); len(made) > 0 {
		t.Errorf("these were made: %+v", made)
	}
}
