//go:build linux

package hosting

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// faultyEngine passes calls on to an engine, but for those that its fault covers.
type faultyEngine struct {
	*httptest.Server
	host  string
	fault atomic.Pointer[fault]
}

// fault answers the first calls to some paths with a status. With 404, a list is empty.
type fault struct {
	paths  *regexp.Regexp
	status int
	most   int64
	calls  atomic.Int64
}

func (e *engine) behindProxy() *faultyEngine {
	// A test's own folder is too long for a socket's address.
	dir, err := os.MkdirTemp("", "engine")
	must.Do(e.s.t, err)
	e.s.t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "api.sock"))
	must.Do(e.s.t, err)
	pass := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine" },
		FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", strings.TrimPrefix(e.host, "unix://"))
		}},
	}
	f := &faultyEngine{host: "unix://" + listener.Addr().String()}
	f.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		now := f.fault.Load()
		if now == nil || !now.paths.MatchString(r.URL.Path) || now.calls.Add(1) > now.most {
			pass.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if now.status == http.StatusNotFound && strings.HasSuffix(r.URL.Path, "/containers/json") {
			fmt.Fprint(w, "[]")
			return
		}
		w.WriteHeader(now.status)
		fmt.Fprintf(w, `{"message": %q}`, http.StatusText(now.status))
	})}}
	f.Start()
	e.s.t.Cleanup(f.Close)
	return f
}

func (f *fault) awaitCalls(t *testing.T, more int64) {
	t.Helper()
	wanted := f.calls.Load() + more
	testenv.Eventually(t, "the agent to call the engine", func() bool { return f.calls.Load() >= wanted })
}

func TestEngineThatFailsOrKnowsNoContainerStopsNothing(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"fails": http.StatusInternalServerError, "knows none": http.StatusNotFound} {
		t.Run(name, func(t *testing.T) {
			s := newStudio(t)
			e := s.useEngine()
			proxy := e.behindProxy()
			a := e.startAgent(proxy.host)
			s.deployGame("--", "--no-sdk", "--matches", "1")
			room := s.open("match")
			ann := s.join(room, "ann")

			outage := &fault{paths: regexp.MustCompile(`/containers/`), status: status, most: never}
			proxy.fault.Store(outage)
			proxy.CloseClientConnections()
			outage.awaitCalls(t, 3)
			a.restart()
			outage.awaitCalls(t, 3)
			s.join(room, "bob")
			s.awaitProcess(room.Instance, "both players to be seen", func(p api.Process) bool {
				return p.Status == api.ProcessRunning && p.Connections == 2
			})
			if now := s.room("match"); now.Status != api.StatusActive || now.Instance != room.Instance {
				t.Fatalf("the room is %s", show(now))
			}

			proxy.fault.Store(nil)
			if output := s.awaitLog(room.Instance, `"bob" joined`); strings.Count(output, `"ann" joined`) != 1 {
				t.Errorf("the log is %s", output)
			}

			// Only the engine knows the exit code, so one bad answer must not be the last word.
			stumble := &fault{paths: regexp.MustCompile(`/containers/.*json$`), status: status, most: 1}
			proxy.fault.Store(stumble)
			ann.win()
			s.awaitStop(room.Instance, api.StopExited)
			if stumble.calls.Load() == 0 {
				t.Error("the agent never met the fault")
			}
		})
	}
}
