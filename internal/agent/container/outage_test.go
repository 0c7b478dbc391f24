package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// fault answers in the engine's place, or hands the request on.
type fault func(w http.ResponseWriter, r *http.Request, engine http.Handler)

// proxy stands before the shared engine.
type proxy struct {
	host  string
	fault atomic.Pointer[fault]
}

func (p *proxy) set(f fault) { p.fault.Store(&f) }

func healthy(w http.ResponseWriter, r *http.Request, engine http.Handler) { engine.ServeHTTP(w, r) }

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"message":%q}`, message)
}

func newProxy(t *testing.T) *proxy {
	socket := strings.TrimPrefix(sharedHost(t), "unix://")
	engine := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "engine"}) },
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", socket)
		}},
		FlushInterval: -1, ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { refuse(w, 502, err.Error()) },
	}
	listener := must.Get(net.Listen("unix", filepath.Join(filepath.Dir(socket), fmt.Sprint("proxy", serial.Add(1)))))
	p := &proxy{host: "unix://" + listener.Addr().String()}
	p.set(healthy)
	front := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.fault.Load())(w, r, engine) })}
	go front.Serve(listener)
	t.Cleanup(func() { front.Close() })
	return p
}

// stumble gives the next two requests for each path a wrong answer.
func (p *proxy) stumble(status int) {
	var mu sync.Mutex
	asked := map[string]int{}
	p.set(func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		mu.Lock()
		asked[r.URL.Path]++
		wrong := asked[r.URL.Path] <= 2
		mu.Unlock()
		if wrong {
			refuse(w, status, "no such container")
			return
		}
		engine.ServeHTTP(w, r)
	})
}

func TestH7EngineThatStumblesLosesNothing(t *testing.T) {
	t.Parallel()
	for _, status := range []int{404, 500} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			engine := newProxy(t)
			r := open(t, engine.host)
			spec := server(t, "tcp=7000", "count=10")
			supervise(t, r.Start, spec).letGo()

			engine.set(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, status, "no such container") })
			p := supervise(t, r.Adopt, spec)
			p.shows(t, "the bind", bound)
			echo(t, "tcp", spec.Ports[0])

			engine.stumble(status)
			awaitLog(t, spec, "10 9")
			engine.stumble(status)
			p.Stop(time.Hour)
			p.ends(t, 143)
			counted(t, logOf(spec), 10)
		})
	}
}

func TestH7ExitCodeSurvivesAFalseDenialAtAdopt(t *testing.T) {
	t.Parallel()
	engine := newProxy(t)
	r := open(t, engine.host)
	spec := server(t, "exit=5")
	rec := must.Get(r.Start(t.Context(), spec)).(*process).record()
	testenv.Eventually(t, "the exit", func() bool { return !rec.alive() })
	engine.stumble(404)
	supervise(t, r.Adopt, spec).ends(t, 5)
}

func TestEngineRestartStopsNothingAndStopGetsThrough(t *testing.T) {
	t.Parallel()
	host := testenv.Engine(t)
	r, engine := open(t, host), testenv.EngineAt(t, host)
	spec := server(t, "count=10", "await=go", "count=20", "tcp=7000")
	spec.BaseImage = testenv.BaseImage(t, host)
	p := supervise(t, r.Start, spec)
	awaitLog(t, spec, "10 9")

	engine.Kill()
	release(spec, "go")
	p.shows(t, "the bind", bound)
	echo(t, "tcp", spec.Ports[0])
	if _, err := r.Start(t.Context(), server(t)); !errors.Is(err, runner.ErrMachine) {
		t.Errorf("a start with no engine: %v", err)
	}
	if _, err := r.Adopt(t.Context(), server(t)); err == nil || errors.Is(err, runner.ErrGone) {
		t.Errorf("an adoption with no engine and no record: %v", err)
	}
	p.Stop(time.Minute)
	if err := engine.Resume(); err != nil {
		t.Fatal(err)
	}
	p.ends(t, 143)
	counted(t, logOf(spec), 10)
	counted(t, logOf(spec), 20)
}

func TestStartWhoseAnswerIsLostLeavesNoContainer(t *testing.T) {
	t.Parallel()
	engine := newProxy(t)
	r, spec := open(t, engine.host), server(t)
	engine.set(func(w http.ResponseWriter, r *http.Request, behind http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/start") {
			behind.ServeHTTP(w, r)
			return
		}
		behind.ServeHTTP(httptest.NewRecorder(), r)
		engine.set(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
		panic(http.ErrAbortHandler)
	})
	if _, err := r.Start(t.Context(), spec); !errors.Is(err, runner.ErrMachine) {
		t.Fatal(err)
	}
	engine.set(healthy)
	leavesNoContainer(t, r, spec)
}

func TestEngineWithoutInitStillRunsServers(t *testing.T) {
	t.Parallel()
	engine := newProxy(t)
	engine.set(func(w http.ResponseWriter, r *http.Request, behind http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/containers/create") {
			body := must.Get(io.ReadAll(r.Body))
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"Init":true`)) {
				refuse(w, 500, "container create: container-init binary not found on the host")
				return
			}
		}
		behind.ServeHTTP(w, r)
	})
	supervise(t, open(t, engine.host).Start, server(t, "exit=4")).ends(t, 4)
}

func TestNewRefusesAnEngineThatCannotBeWatched(t *testing.T) {
	t.Parallel()
	says := func(info string) string {
		engine := newProxy(t)
		engine.set(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { io.WriteString(w, info) })
		return engine.host
	}
	for host, cause := range map[string]string{
		says(`{"OperatingSystem":"Docker Desktop"}`): "Docker Desktop",
		says(`{"KernelVersion":"4.4.0-other"}`):      "another kernel",
		"tcp://" + newRegistry(t).host:               "own machine",
		"unix://" + filepath.Join(serverDir, "none"): "no container engine answers",
	} {
		_, err := New(t.Context(), Options{Engine: host})
		has(t, fmt.Sprint(err), cause)
	}
}
