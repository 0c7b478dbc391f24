package cli

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// deployRig is a front end that keeps the last build and deployment that it was sent.
type deployRig struct {
	shell
	mu      sync.Mutex
	build   []byte
	request api.DeploymentRequest
}

func newDeployRig(t *testing.T) *deployRig {
	rig := new(deployRig)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rig.mu.Lock()
		defer rig.mu.Unlock()
		if r.URL.Path == "/v1/envs/dev/fleets/arena/builds" {
			rig.build, _ = io.ReadAll(r.Body)
			json.NewEncoder(w).Encode(api.Build{ID: "b1", SHA256: fmt.Sprintf("%x", sha256.Sum256(rig.build))})
			return
		}
		if r.Method == "GET" {
			io.WriteString(w, "{}") // no version, and no machine
			return
		}
		rig.request = api.DeploymentRequest{}
		json.NewDecoder(r.Body).Decode(&rig.request)
		json.NewEncoder(w).Encode(api.Deployment{Version: 1, Status: api.DeploymentCurrent})
	}))
	t.Cleanup(server.Close)
	rig.shell = newShell(t, server.URL, "the-key-of-the-test")
	return rig
}

func (r *deployRig) sent() ([]byte, api.DeploymentRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.build, r.request
}

// inFolderOf moves to a new folder of files. Those whose names end in * are executable.
func inFolderOf(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		mode := os.FileMode(0o600)
		if strings.HasSuffix(name, "*") {
			name, mode = name[:len(name)-1], 0o700
		}
		os.MkdirAll(filepath.Dir(name), 0o700)
		os.WriteFile(name, []byte(content), mode)
	}
}

const aScript = "#!/bin/sh\n"

func TestDeployFindsTheCommand(t *testing.T) {
	s := newDeployRig(t)
	inFolderOf(t, map[string]string{
		"bare": aScript, "game/run*": aScript, "game/Player.so.1*": aScript, "game/level.pak*": "data", "game/tools/edit*": aScript,
		"docker/Dockerfile": "FROM scratch", "docker/run*": aScript,
	})
	var packed bytes.Buffer
	must.Get(archive.List("docker")).Pack(&packed, io.Discard)
	os.WriteFile("docker.tgz", packed.Bytes(), 0o600)
	packed.Reset()
	must.Get(archive.List("game/tools")).Pack(&packed, io.Discard)
	os.WriteFile("tools.tgz", packed.Bytes(), 0o600)

	for _, c := range []struct{ line, command, executable string }{
		{"bare", "./bare", "bare"},
		{"bare -- --port {port}", "./bare --port {port}", "bare"},
		{"bare -- /bin/sh bare", "/bin/sh bare", "bare"},
		{"game", "./run", "run"},
		{"game/ -- -batchmode", "./run -batchmode", "run"},
		{"game -- tools/edit $HOME;", "tools/edit $HOME;", "run"},
		{"docker", "", "run"},
		{"docker -- ./made-by-the-dockerfile", "./made-by-the-dockerfile", "run"},
		{"docker.tgz", "", "run"},
		{"tools.tgz -- -v", "./edit -v", "edit"},
	} {
		s.has(s.ok("deploy --fleet arena "+c.line), "Version 1 of arena is current (environment dev)")
		build, request := s.sent()
		if !slices.Equal(request.Command, strings.Fields(c.command)) || request.Build != "b1" || !must.Get(archive.Files(bytes.NewReader(build)))[c.executable].Marked {
			t.Errorf("%s: %+v", c.line, request)
		}
	}
	if build, _ := s.sent(); !bytes.Equal(build, packed.Bytes()) {
		t.Error("an archive was not sent as it is")
	}
}

func TestDeployHasAFlagForEveryFieldAndTakesNoStrayVariable(t *testing.T) {
	s := newDeployRig(t)
	for _, name := range []string{"PORT", "TRANSPORT", "FLEET", "CAPACITY", "CPU", "MEMORY_MB", "RUNTIME", "IMAGE"} {
		t.Setenv("USHER_"+name, "1")
	}
	s.exits(exitUsage, "deploy -- /opt/server")
	s.ok("deploy --fleet arena -- /opt/server")
	if _, got := s.sent(); !reflect.DeepEqual(got, api.DeploymentRequest{Command: []string{"/opt/server"}}) {
		t.Errorf("%+v", got)
	}

	t.Setenv("USHER_DEPLOY_TRANSPORT", "udp")
	t.Setenv("TOKEN", "secret")
	s.ok(`deploy --fleet arena --image i --base-image b --runtime container --activate manual --port 7777 --extra-port rcon
		--extra-port query=27015/udp --rooms-per-process 4 --capacity 0 --team red=2 --spectators watch=1 --start-timeout 2m --idle-timeout 0 --stop-grace 500ms
		--on-crash suspend --var A=b=c,d --var TOKEN --cpu 0.5 --memory-mb 256 --warm eu=2 --warm us=0 --warm-percent 20 --warm-max 5 --max-processes 9 --label commit=a=b
		--template a.cfg --template b.cfg --persist world --stop-signal int --stop-input quit --kick-input kick:{player} --query a2s --ready-log ^Up --follows-rooms-file --agones`)
	_, got := s.sent()
	s.has(string(must.Get(json.Marshal(got))), `{"image":"i","base_image":"b","runtime":"container","activate":"manual","port":7777,"transport":"udp",`+
		`"extra_ports":[{"name":"rcon"},{"name":"query","port":27015,"transport":"udp"}],"rooms_per_process":4,"capacity":0,`+
		`"teams":{"red":{"capacity":2},"watch":{"capacity":1,"spectators":true}},`+
		`"start_timeout_ms":120000,"idle_timeout_ms":0,"stop_grace_ms":500,"on_crash":"suspend","env":{"A":"b=c,d","TOKEN":"secret"},`+
		`"cpu":0.5,"memory_mb":256,"warm":{"eu":2,"us":0},"max_processes":9,"warm_percent":20,"warm_max":5,"labels":{"commit":"a=b"},"templates":["a.cfg","b.cfg"],"persist":["world"],`+
		`"stop_signal":"int","stop_input":"quit","kick_input":"kick:{player}","query":"a2s","ready_log":"^Up","follows_rooms_file":true,"agones":true}`)
	for field, value := range reflect.ValueOf(got).Fields() {
		if value.IsZero() && field.Name != "Command" && field.Name != "Build" {
			t.Errorf("no flag set %s", field.Name)
		}
	}
}

func TestDeploySaysWhatIsWrongBeforeItSendsAnything(t *testing.T) {
	s, asked := routedShell(t, map[string]any{"GET F/deployments": api.DeploymentList{}})
	inFolderOf(t, map[string]string{"two/a*": aScript, "two/b*": aScript, "none/a*": "data", "x.zip": "PK\x03\x04", "linked/a*": aScript})
	os.Symlink("../two/a", "linked/out")
	for line, want := range map[string]string{
		"": "give a folder", "two none": "after --", "two --image i": "only one of", "two": "-- ./a", "none": "no program at its top",
		"--image i -- --port 1": "start with its program", "--rollback two": "no files", "--rollback --cpu 1": "--cpu is for a new version",
		"--rollback --activate-version 1": "not both", "--activate-version 0": "above 0", "--transport quic": "not one of",
		"--idle-timeout 5": "500ms", "--warm eu": "REGION=N", "--var NEVER_SET_HERE": "NAME=VALUE", "--extra-port q=70000": "65535",
		"--cpu NaN": "cores", "two --port {port}": "go after --", "--label commit": "KEY=VALUE", "--fleet a/b two": "--fleet",
	} {
		_, stderr := s.exits(exitUsage, "deploy --fleet arena "+line)
		s.has(stderr, want)
	}
	for line, want := range map[string]string{
		"arena:7": "--image", "x.zip": "unpack it", "two -- ./c": "has no program", "linked": "leads outside",
	} {
		_, stderr := s.exits(exitFailed, "deploy --fleet arena "+line)
		s.has(stderr, want)
	}
	if strings.Contains(asked.String(), "POST") {
		t.Error(asked)
	}
}

func TestDeployWarnsOfAProgramForAnotherSystem(t *testing.T) {
	s := newDeployRig(t)
	inFolderOf(t, map[string]string{"win/server.exe*": "MZ\x90", "mac": "\xcf\xfa\xed\xfe", "script": aScript})
	for line, want := range map[string]string{"win": "for Windows, not Linux", "mac": "GOOS=linux", "script --runtime container": "--base-image"} {
		_, stderr := s.exits(0, "deploy --fleet arena "+line)
		s.has(stderr, "Warning: ", want)
	}
	if _, stderr := s.exits(0, "deploy --fleet arena script"); stderr != "Uploaded build b1 (0.0 MiB).\nIt has not been tried, since there is no machine.\n" {
		t.Errorf("%q", stderr)
	}
}

func TestDeployStopsAtAWrongChecksumOrARefusedUpload(t *testing.T) {
	inFolderOf(t, map[string]string{"server": aScript})
	s, asked := routedShell(t, map[string]any{"GET F/deployments": api.DeploymentList{}, "POST F/builds": api.Build{ID: "b1", SHA256: "other"}})
	_, stderr := s.exits(exitFailed, "deploy --fleet arena server")
	if s.has(stderr, "checksum"); strings.Count(asked.String(), "POST") != 1 {
		t.Error("it was deployed")
	}
	_, stderr = realShell(t).exits(exitFailed, "deploy --fleet arena server --key wrong")
	s.has(stderr, "unauthorized")
}

// inTurn answers with each state of a deployment, and then stays with the last.
func inTurn(states ...api.Deployment) func(http.ResponseWriter, *http.Request) {
	var mu sync.Mutex
	return func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		json.NewEncoder(w).Encode(api.DeploymentList{Deployments: []api.Deployment{states[0], {Version: 1, Status: api.DeploymentCurrent}}})
		states = states[min(1, len(states)-1):]
	}
}

func TestDeployFollowsAPendingVersionToItsEnd(t *testing.T) {
	const line = "deploy --fleet arena --image i"
	state := func(status api.DeploymentStatus, failures int) api.Deployment {
		d := api.Deployment{Version: 2, Status: status}
		if failures > 0 {
			d.Failure = &api.StartFailure{Count: failures, Process: fmt.Sprint("p", failures), Error: "it exited"}
		}
		return d
	}
	through := func(states ...api.Deployment) shell {
		s, _ := routedShell(t, map[string]any{
			"POST F/deployments": state("pending", 0), "GET F/deployments": inTurn(append(states[:1:1], states...)...),
			"GET F/processes/p1": api.Process{ID: "p1", LogTail: "\x1b[2Jno map\n"},
		})
		return s
	}
	s := through(state("pending", 1), state("pending", 1), state("failed", 2))
	s.has(s.ok(line, "--no-wait"), "is pending")
	stdout, stderr := s.exits(exitFailed, line, "--json")
	s.has(stdout, `"status":"failed"`)
	s.has(stderr, `Start 1 failed: it exited The last output of arena/p1: | \u001b[2Jno map Start 2 failed: it exited usher: version 2 of arena failed`)

	if d := decoded[api.Deployment](through(state("pending", 1), state("current", 0)), line); d.Status != api.DeploymentCurrent {
		t.Error(d)
	}
	_, stderr = through(state("inactive", 0)).exits(exitFailed, line)
	s.has(stderr, "did not become current")

	out, stop := through(state("pending", 0)).start(line)
	for end := time.Now().Add(time.Minute); !strings.Contains(out.String(), "Waiting") && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
	if code := stop(); code != exitFailed {
		t.Errorf("exit %d", code)
	}
	s.has(out.String(), "may still become current")
}

func TestRollbackGoesToTheVersionThatWasCurrentBefore(t *testing.T) {
	at := func(second int64) *api.Time { return &api.Time{Time: time.Unix(second, 0)} }
	versions := []api.Deployment{
		{Version: 5, Status: api.DeploymentFailed}, {Version: 4, Status: api.DeploymentCurrent, ActivatedAt: at(50)},
		{Version: 3, ActivatedAt: at(30)}, {Version: 2, ActivatedAt: at(40)}, {Version: 1, ActivatedAt: at(10)},
	}
	s, _ := routedShell(t, map[string]any{
		"GET F/deployments":             api.DeploymentList{Deployments: versions},
		"POST F/deployments/2/activate": api.Deployment{Version: 2, Status: api.DeploymentCurrent},
	})
	s.has(s.ok("deploy --fleet arena --rollback"), "Version 2 of arena is current")
	s.has(s.ok("deploy --fleet arena --activate-version 2"), "Version 2 of arena is current")

	s, _ = routedShell(t, map[string]any{"GET F/deployments": api.DeploymentList{Deployments: versions[:2]}})
	_, stderr := s.exits(exitFailed, "deploy --fleet arena --rollback")
	s.has(stderr, "no other version")
}
