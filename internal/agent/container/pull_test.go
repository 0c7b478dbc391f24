package container

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/must"
)

// mockRegistry serves testdata/server to the user studio. The tag "foreign" is for another processor.
type mockRegistry struct {
	*httptest.Server
	host string
	// pushed has the tag "1" name another image, and stumbles is how many requests for a manifest are yet to fail.
	pushed   *atomic.Bool
	stumbles *atomic.Int32
}

func newRegistry(t *testing.T) mockRegistry {
	sum := func(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
	var plain, packed bytes.Buffer
	program, files := contents(serverDir, "server"), tar.NewWriter(&plain)
	files.WriteHeader(&tar.Header{Name: "server", Mode: 0o755, Size: int64(len(program))})
	files.Write([]byte(program))
	files.Close()
	zip := must.Get(gzip.NewWriterLevel(&packed, gzip.NoCompression))
	zip.Write(plain.Bytes())
	zip.Close()

	const kind = "application/vnd.docker.distribution.manifest.v2+json"
	served := map[string][]byte{sum(packed.Bytes()): packed.Bytes()}
	for tag, arch := range map[string]string{"1": runtime.GOARCH, "next": runtime.GOARCH, "foreign": "s390x"} {
		config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"rootfs":{"type":"layers","diff_ids":[%q]},"history":[{}],
			"config":{"User":"1000","Entrypoint":["/server","say=entrypoint"],"Cmd":["say=%s","exit=9"],"Labels":{"test":%q}}}`, arch, sum(plain.Bytes()), tag, t.Name())
		manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,
			"config":{"mediaType":"application/vnd.docker.container.image.v1+json","size":%d,"digest":%q},
			"layers":[{"mediaType":"application/vnd.docker.image.rootfs.diff.tar.gzip","size":%d,"digest":%q}]}`,
			kind, len(config), sum(config), packed.Len(), sum(packed.Bytes()))
		served[sum(config)], served[tag], served[sum(manifest)] = config, manifest, manifest
	}
	pushed, stumbles := new(atomic.Bool), new(atomic.Int32)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		if name == "1" && pushed.Load() {
			name = "next"
		}
		body, found := served[name]
		switch user, password, _ := r.BasicAuth(); {
		case user != "studio" || password != "hunter2":
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, `{"errors":[{"code":"UNAUTHORIZED","message":"authentication required"}]}`, http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/manifests/") && stumbles.Add(-1) >= 0:
			http.Error(w, "", http.StatusServiceUnavailable)
		case found:
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			w.Write(body)
		case r.URL.Path != "/v2/":
			http.Error(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`, http.StatusNotFound)
		}
	}))
	t.Cleanup(s.Close)
	return mockRegistry{s, s.Listener.Addr().String(), pushed, stumbles}
}

func TestPrivateImagesArePulledWithTheAgentsCredentials(t *testing.T) {
	r := open(t, sharedHost(t))
	registry, home := newRegistry(t), t.TempDir()
	of := func(name string, command ...string) runner.Spec {
		spec := server(t)
		spec.Build, spec.BuildDir, spec.Image, spec.Command = "", "", registry.host+"/"+name, command
		return spec
	}
	refused := func(spec runner.Spec, parts ...string) {
		t.Helper()
		_, err := r.Start(t.Context(), spec)
		if has(t, fmt.Sprint(err), parts...); errors.Is(err, runner.ErrMachine) {
			t.Errorf("the machine is blamed for: %v", err)
		}
	}
	refused(of("arena:1"), "cannot pull", "docker login "+registry.host)

	t.Setenv("DOCKER_CONFIG", "")
	t.Setenv("HOME", home)
	os.Mkdir(filepath.Join(home, ".docker"), 0o700)
	os.WriteFile(filepath.Join(home, ".docker", "config.json"),
		fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, registry.host, base64.StdEncoding.EncodeToString([]byte("studio:hunter2"))), 0o600)
	own := of("arena:1")
	supervise(t, r.Start, own).ends(t, 9)
	has(t, logOf(own), "pulling "+own.Image, "entrypoint")
	refused(of("arena:2"), "cannot pull", "manifest unknown")
	refused(of("arena:foreign"), "s390x", "--platform linux/"+runtime.GOARCH)

	t.Setenv("DOCKER_CONFIG", home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	os.WriteFile(filepath.Join(home, "config.json"), fmt.Appendf(nil, `{"credHelpers":{%q:"test"}}`, registry.host), 0o600)
	os.WriteFile(filepath.Join(home, "docker-credential-test"), []byte("#!/bin/sh\necho '{\"Username\":\"studio\",\"Secret\":\"hunter2\"}'\n"), 0o700)
	onBase := ownBuild(t, map[string]string{"map": "desert"}, "/server", "cat=map", "cat=$USHER_ROOMS_FILE", "exit=0")
	onBase.BaseImage = registry.host + "/base:1"
	os.Chmod(onBase.RoomsDir, 0o700)
	os.WriteFile(filepath.Join(onBase.RoomsDir, runner.RoomsFile), []byte("some rooms"), 0o644)
	supervise(t, r.Start, onBase).ends(t, 0)
	has(t, logOf(onBase), "desert", "some rooms")
	supervise(t, r.Start, ownBuild(t, map[string]string{"Dockerfile": "FROM " + registry.host + "/from:1\nCMD [\"exit=8\"]\n"})).ends(t, 8)

	// A version that the engine has needs no registry, and a command replaces its entrypoint and arguments.
	registry.Close()
	again := of("arena:1", "/server", "say=mine", "tcp=7000")
	p := supervise(t, r.Start, again)
	p.shows(t, "the bind", bound)
	p.Stop(time.Hour)
	if p.ends(t, 143); logOf(again) != "mine\n" {
		t.Errorf("the log is %q", logOf(again))
	}
}

// pulls returns a runtime that is logged in to a registry, and a way to run a version there, which returns its log and its digest.
func pulls(t *testing.T) (*Runtime, mockRegistry, func(release, pinned string) (log, digest string)) {
	r, registry, config := open(t, sharedHost(t)), newRegistry(t), t.TempDir()
	t.Setenv("DOCKER_CONFIG", config)
	os.WriteFile(filepath.Join(config, "config.json"),
		fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, registry.host, base64.StdEncoding.EncodeToString([]byte("studio:hunter2"))), 0o600)
	return r, registry, func(release, pinned string) (string, string) {
		t.Helper()
		spec := server(t)
		spec.Build, spec.BuildDir, spec.Image, spec.Command, spec.Release, spec.ImageDigest = "", "", registry.host+"/arena:1", nil, release, pinned
		p := supervise(t, r.Start, spec)
		p.ends(t, 9)
		return logOf(spec), p.Origin().ImageDigest
	}
}

func TestEachVersionRunsWhatItsTagNamedWhenItWasNew(t *testing.T) {
	_, registry, run := pulls(t)
	_, first := run("one", "")
	registry.pushed.Store(true)
	for _, c := range []struct{ release, pinned, says string }{{"two", "", "next"}, {"one", "", "1"}, {"one, on another machine", first, "1"}} {
		log, _ := run(c.release, c.pinned)
		has(t, log, "entrypoint\n"+c.says+"\n")
	}
}

func TestPullIsTriedAgainWhenTheRegistryStumbles(t *testing.T) {
	_, registry, run := pulls(t)
	registry.stumbles.Store(1)
	log, _ := run("one", "")
	has(t, log, "entrypoint")
}

func TestPulledImagesThatAreNotUsedAreRemoved(t *testing.T) {
	r, registry, run := pulls(t)
	run("one", "")
	registry.pushed.Store(true)
	run("two", "")
	for _, c := range []struct {
		unusedFor   time.Duration
		spare, left int
	}{{time.Hour, 0, 2}, {0, 1, 1}, {0, 0, 0}} {
		must.Do(t, r.PruneImages(t.Context(), c.unusedFor, c.spare))
		images := must.Get(r.engine.ImageList(t.Context(), client.ImageListOptions{All: true, Filters: client.Filters{}.Add("label", "test="+t.Name())}))
		if len(images.Items) != c.left {
			t.Fatalf("with %+v, these are left: %+v", c, images.Items)
		}
	}
}
