package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestHealthFollowsReadinessAlsoOverTLSOnLoopback(t *testing.T) {
	var away atomic.Bool
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/readyz" || away.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer front.Close()
	exits := func(want int, address string) {
		t.Helper()
		var said strings.Builder
		if code := execute(t.Context(), []string{"health", "--url", address}, &said, &said); code != want {
			t.Errorf("%s: exit code %d, want %d: %s", address, code, want, &said)
		}
	}
	exits(0, front.URL)
	exits(exitUsage, "nowhere")
	away.Store(true)
	exits(exitOutage, front.URL)
	if isLoopback("https://127.0.0.1.example.com") || isLoopback("https://203.0.113.7") {
		t.Error("a certificate would go unchecked beyond loopback")
	}
}

func TestFirstMistakesAreAnsweredWithWhatToType(t *testing.T) {
	closing := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer closing.Close()
	for line, want := range map[string]string{
		"health --url " + closing.URL: "use https://",
		"deployments":                 "Usage: usher deployments FLEET",
		"--version":                   "usher " + versionLine() + "\n",
	} {
		var said strings.Builder
		if execute(t.Context(), strings.Fields(line), &said, &said); !strings.Contains(said.String(), want) {
			t.Errorf("%s: want %q in %q", line, want, &said)
		}
	}
}
