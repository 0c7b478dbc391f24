//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	// The test cache sees only what a test imports, and not what it builds.
	_ "github.com/usher-rooms/usher/internal/cli"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

const suites = "../../k6"

// brief cannot fail for want of speed: with such a P99 each iteration has its own VU, and no room goes stale.
var brief = []string{"ROOMS=45", "ROOMS_PER_BEAT=10", "INTERVAL=500ms", "RATE=4", "DURATION=3s", "P99=2m"}

var usher string

func TestMain(m *testing.M) {
	dir := harness.Build("../../cmd/usher")
	defer os.RemoveAll(dir)
	usher = filepath.Join(dir, "usher")
	m.Run()
}

func k6Program(t *testing.T) string {
	t.Helper()
	k6, err := exec.LookPath(cmp.Or(os.Getenv("USHER_TEST_K6"), "k6"))
	if err != nil {
		testenv.Missing(t, "k6", err)
	}
	if _, err := redisproc.Program(); err != nil {
		testenv.Missing(t, "redis-server", err)
	}
	// A change to a file that is listed here voids a cached result.
	os.ReadDir(suites)
	os.ReadDir(suites + "/lib")
	return k6
}

func newStack(t *testing.T) *stack {
	t.Helper()
	k6Program(t)
	s, err := startStack(usher)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	return s
}

// briefly runs a suite as `make k6` does. Without variables, that starts its own usher.
func briefly(t *testing.T, suite string, env ...string) (output string, err error) {
	t.Helper()
	var out strings.Builder
	r := runner{k6: k6Program(t), usher: usher, dir: suites, out: &out}
	r.env = slices.Concat(brief, []string{"HOME=" + t.TempDir()}, env)
	err = r.run(t.Context(), len(env) == 0, []string{suite})
	return out.String(), err
}

// call returns the body of a request that must succeed.
func (s *stack) call(t *testing.T, method, path, body string) []byte {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		t.Fatalf("%s %s: %s", method, path, reply)
	}
	return reply
}

func (s *stack) wantNoRun(t *testing.T) {
	t.Helper()
	if envs := s.call(t, "GET", "/v1/envs", ""); strings.Contains(string(envs), "k6-") {
		t.Errorf("a run's environment is left: %s", envs)
	}
}

func TestEachSuitePassesOnRedisAndLeavesOnlyTheRoomsOfOthers(t *testing.T) {
	t.Parallel()
	names := runner{dir: suites}.suites()
	if len(names) == 0 {
		t.Fatal("there are no suites")
	}
	for _, suite := range names {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			const other = "/v1/envs/dev/fleets/standing"
			s.call(t, "PATCH", other, `{"remove_after_ms": 3600000}`)
			s.call(t, "POST", other+"/heartbeat", `{"instance": "server-0", "rooms": [{"name": "room-0", "capacity": 2}]}`)

			if output, err := briefly(t, suite, s.env()...); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			s.wantNoRun(t)
			s.call(t, "GET", other+"/rooms/room-0", "")
		})
	}
}

func TestWithoutAURLTheSuitesGetTheirOwnUsher(t *testing.T) {
	t.Parallel()
	if output, err := briefly(t, "beats"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestBadInputStopsASuiteBeforeAnyLoad(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	key := func(body string) string {
		var made struct{ Key string }
		json.Unmarshal(s.call(t, "POST", "/v1/keys", body), &made)
		return "USHER_KEY=" + made.Key
	}
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "<html>") }))
	defer website.Close()
	rude := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer rude.Close()

	for _, bad := range []struct{ variable, cause string }{
		{"USHER_URL=" + strings.TrimPrefix(s.url, "http://"), "USHER_URL: give usher's address"},
		{"USHER_URL=" + website.URL, "USHER_URL: no usher answers"},
		{"USHER_URL=" + rude.URL, "USHER_URL: no usher answers"},
		{"USHER_KEY=", "USHER_KEY: give an admin key"},
		{"USHER_KEY=wrong", "does not know this key"},
		{key(`{"name": "a", "role": "viewer"}`), "USHER_KEY: a viewer key cannot"},
		{key(`{"name": "b", "role": "admin", "env": "dev"}`), "only for the environment dev"},
		{"ROOMS=many", "is not a whole number from 1 to"},
		{"DURATION=30", "is not a duration of at least"},
	} {
		output, err := briefly(t, "beats", append(s.env(), bad.variable)...)
		if !errors.As(err, new(*exec.ExitError)) || !strings.Contains(output, bad.cause) || strings.Contains(output, "making") {
			t.Errorf("%s: got %v, and want a stop with %q\n%s", bad.variable, err, bad.cause, output)
		}
	}
	if _, err := briefly(t, "beets", s.env()...); err == nil || !strings.Contains(err.Error(), "there are beats, ") {
		t.Errorf("an unknown suite: got %v", err)
	}
	s.wantNoRun(t)
}
