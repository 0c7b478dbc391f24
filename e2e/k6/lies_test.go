//go:build linux

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"
)

// rewriting changes what usher is sent.
func rewriting(from, to string) func(*http.Request) {
	return func(r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		body = bytes.Replace(body, []byte(from), []byte(to), 1)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
}

func TestSuitesFailBehindAProxyThatLiesAndStillCleanUp(t *testing.T) {
	t.Parallel()
	for name, lie := range map[string]struct {
		suite, p99 string
		tamper     func(*http.Request)
		want       string
	}{
		"drops a room":        {"beats", "2m", rewriting(`"name":"room-44",`, `"name":"room-44","phase":"ended",`), "not so: rooms are present as sent"},
		"lets rooms go stale": {"beats", "2m", rewriting(`"beat_interval_ms":500,"stale_after_ms":121500`, `"beat_interval_ms":100,"stale_after_ms":101`), "not so: no room is stale"},
		"sells a seat twice":  {"matchmaking", "2m", rewriting(`"capacity":3`, `"capacity":4`), "not so: no seat is sold twice"},
		"keeps a room":        {"lifecycle", "2m", rewriting(`"phase":"ended","result"`, `"result"`), "not so: an ended room is gone"},
		"is slow":             {"beats", "10ms", func(*http.Request) { time.Sleep(20 * time.Millisecond) }, "✗ 'p(99)<10'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			target, _ := url.Parse(s.url)
			forward := httputil.NewSingleHostReverseProxy(target)
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				lie.tamper(r)
				forward.ServeHTTP(w, r)
			}))
			defer proxy.Close()

			output, err := briefly(t, lie.suite, "USHER_URL="+proxy.URL, "USHER_KEY="+s.key, "P99="+lie.p99)
			if err == nil || err.Error() != "failed: "+lie.suite || !strings.Contains(output, lie.want) {
				t.Errorf("got %v, and want a failure with %q\n%s", err, lie.want, output)
			}
			s.wantNoRun(t)
		})
	}
}
