package loadtest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// small starts a real usher, and returns a short run against it whose windows no busy machine can pass.
func small(t *testing.T, scenario Scenario) (Options, *client.Client) {
	t.Parallel()
	usher, err := server.Start(t.Context(), server.Config{Listen: "127.0.0.1:0", RedisURL: testenv.RedisURL(t), Log: zerolog.Nop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { usher.Stop(context.Background()) })
	o := Defaults(scenario)
	o.URL, o.Key = usher.URL, usher.MadeAdminKey
	o.Rooms, o.RoomsPerBeat, o.Fleets, o.Connections = 58, 5, 2, 4
	o.Interval, o.Duration, o.Reservations = 100*time.Millisecond, 600*time.Millisecond, min(o.Reservations, 100)
	o.staleAfter, o.rampP99 = time.Minute, time.Minute
	admin, _ := client.New(client.Options{URL: o.URL, Key: o.Key})
	return o, admin
}

// play runs, and sees that nothing of the run is left.
func play(ctx context.Context, t *testing.T, o Options, admin *client.Client) *result.Report {
	t.Helper()
	report, err := Run(ctx, o)
	if err != nil {
		t.Fatal(err)
	}
	envs, envsErr := admin.Envs(t.Context())
	keys, keysErr := admin.Keys(t.Context())
	if !report.Cleanup.Whole || envsErr != nil || keysErr != nil {
		t.Fatalf("clean-up: %+v, %v, %v", report.Cleanup, envsErr, keysErr)
	}
	for _, env := range envs {
		if env.Name == report.Setup.Env {
			t.Errorf("left: %+v", env)
		}
	}
	for _, key := range keys {
		if key.Env == report.Setup.Env {
			t.Errorf("left: %+v", key)
		}
	}
	return report
}

func wantCheck(t *testing.T, report *result.Report, name string, passed bool, detail string) {
	t.Helper()
	for _, check := range report.Checks {
		if check.Name == name && check.Passed == passed && strings.Contains(check.Detail, detail) {
			return
		}
	}
	t.Errorf("want %q to be %v with %q, got %+v", name, passed, detail, report.Checks)
}

// between puts a proxy before usher. Its handler gets each request's body, and passes on what it likes.
func between(t *testing.T, o *Options, handle func(w http.ResponseWriter, r *http.Request, body []byte, usher func(http.ResponseWriter, []byte))) {
	target, _ := url.Parse(o.URL)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		handle(w, r, body, func(w http.ResponseWriter, body []byte) {
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			forward.ServeHTTP(w, r)
		})
	}))
	t.Cleanup(proxy.Close)
	o.URL, o.tls = proxy.URL, proxy.Client().Transport.(*http.Transport).TLSClientConfig
}

func isBeatOf(body []byte, instance string) bool {
	return bytes.HasPrefix(body, []byte(`{"instance":"`+instance))
}

func pretendToTake(w http.ResponseWriter) { io.WriteString(w, `{"next_beat_ms":100}`) }

var neighbour = api.Beat{Instance: "pod-000000", Rooms: []api.Report{{Name: "match-000000", Session: "real", Capacity: 8}}}
