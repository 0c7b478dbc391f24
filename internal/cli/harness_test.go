package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// shell runs commands against a server of its own.
type shell struct {
	*testing.T
	api *client.Client
}

func newShell(t *testing.T, url, key string) shell {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "USHER_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("USHER_URL", url)
	t.Setenv("USHER_KEY", key)
	return shell{t, must.Get(client.New(client.Options{URL: url, Key: key}))}
}

// realShell has a real front end.
func realShell(t *testing.T) shell {
	s := must.Get(server.Start(t.Context(), server.Config{Listen: "127.0.0.1:0"}))
	t.Cleanup(func() { s.Stop(context.Background()) })
	return newShell(t, s.URL, s.MadeAdminKey)
}

// fakeShell is for answers that a real front end cannot be brought to give.
func fakeShell(t *testing.T, answer func() (status int, body any)) shell {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		status, body := answer()
		// So long a wait makes the client give up at once.
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(status)
		json.NewEncoder(w).Encode(body)
	}))
	t.Cleanup(s.Close)
	return newShell(t, s.URL, "the-key-of-the-test")
}

func (s shell) beat(fleet, region string, rooms ...api.Report) {
	s.Helper()
	if reply := must.Get(s.api.Beat(s.Context(), fleet, api.Beat{Instance: "pod-" + region, Region: region, Rooms: rooms})); len(reply.Errors) > 0 {
		s.Fatal(reply.Errors)
	}
}

func (s shell) room(name string) api.Room { return must.Get(s.api.Room(s.Context(), "arena", name)) }

// exits runs a command line, which is split at spaces and followed by more, and checks its exit code.
func (s shell) exits(want int, line string, more ...string) (stdout, stderr string) {
	s.Helper()
	var out, errs strings.Builder
	if code := execute(s.Context(), append(strings.Fields(line), more...), &out, &errs); code != want {
		s.Fatalf("usher %s %q: exit %d, want %d\n%s%s", line, more, code, want, &out, &errs)
	}
	return out.String(), errs.String()
}

func (s shell) ok(line string, more ...string) string {
	s.Helper()
	stdout, _ := s.exits(0, line, more...)
	return stdout
}

func decoded[T any](s shell, line string) (value T) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.ok(line, "--json")), &value); err != nil {
		s.Fatal(err)
	}
	return value
}

// has checks for each part, however the columns are padded.
func (s shell) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			s.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// screen is the output of a command that is still running.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// start runs a command until stop is called, which returns its exit code.
func (s shell) start(line string) (out *screen, stop func() int) {
	ctx, cancel := context.WithCancel(s.Context())
	out, code := new(screen), make(chan int, 1)
	go func() { code <- execute(ctx, strings.Fields(line), out, out) }()
	return out, func() int { cancel(); return <-code }
}
