package server

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// fetchFile asks as a browser does, with no key, and follows no redirect.
func (f *front) fetchFile(method, path, etag string) (head http.Response, body string) {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+path, nil)
	if err != nil {
		f.t.Fatal(err)
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := f.client.Transport.RoundTrip(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		f.t.Fatal(err)
	}
	return *response, string(read)
}

func TestRootLeadsToTheDashboardByARelativeLink(t *testing.T) {
	f := startFront(t, Config{})
	for _, path := range []string{"/", "/ui"} {
		if got, _ := f.fetchFile("GET", path, ""); got.StatusCode != http.StatusFound || got.Header.Get("Location") != "ui/" {
			t.Errorf("%s: %s to %q", path, got.Status, got.Header.Get("Location"))
		}
	}
}

func TestDashboardFilesHaveTheirTypeAndAStrictPolicy(t *testing.T) {
	f := startFront(t, Config{})
	for name, contentType := range map[string]string{
		"": "text/html", "app.js": "text/javascript", "lib/preact.mjs": "text/javascript", "style/base.css": "text/css", "logo.svg": "image/svg+xml",
	} {
		got, body := f.fetchFile("GET", "/ui/"+name, "")
		if got.StatusCode != http.StatusOK || body == "" {
			t.Errorf("%q: %s with %d bytes", name, got.Status, len(body))
		}
		for header, want := range map[string]string{
			"Content-Type": contentType, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache",
		} {
			if !strings.HasPrefix(got.Header.Get(header), want) {
				t.Errorf("%q: %s is %q, want %q", name, header, got.Header.Get(header), want)
			}
		}
		policy := got.Header.Get("Content-Security-Policy")
		for _, want := range []string{"default-src 'none'", "connect-src 'self';", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(policy, want) || strings.Contains(policy, "unsafe") {
				t.Errorf("%q: the policy is %q, want %q and nothing unsafe", name, policy, want)
			}
		}
	}
}

func TestDashboardFileIsSentOnlyIfTheBrowserLacksIt(t *testing.T) {
	f := startFront(t, Config{})
	head, _ := f.fetchFile("HEAD", "/ui/app.js", "")
	etag := head.Header.Get("ETag")
	if got, _ := f.fetchFile("GET", "/ui/app.js", etag); got.StatusCode != http.StatusNotModified || got.Header.Get("ETag") != etag {
		t.Errorf("with its own tag %s: %s", etag, got.Status)
	}
	if got, _ := f.fetchFile("GET", "/ui/frame.js", etag); got.StatusCode != http.StatusOK {
		t.Errorf("with the tag of another file: %s", got.Status)
	}
}

func TestOnlyTheDashboardsOwnFilesAreServed(t *testing.T) {
	f := startFront(t, Config{})
	for _, line := range []string{"GET /ui/none.js", "GET /ui/style", "GET /ui/style/", "GET /ui/../dashboard.go", "GET /app.js", "POST /ui/"} {
		method, path, _ := strings.Cut(line, " ")
		if got, body := f.fetchFile(method, path, ""); got.StatusCode != http.StatusNotFound || !strings.Contains(body, `"code"`) {
			t.Errorf("%s: %s %.100s", line, got.Status, body)
		}
	}
}
