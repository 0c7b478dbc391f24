package webhook

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/usher-rooms/usher/internal/wire/endpoint"
	"github.com/usher-rooms/usher/registry/api"
)

var someEvent = api.Event{ID: "1-0", Env: "dev", Fleet: "arena.v2", Type: api.EventRoomCreated}

func listen(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStandardLibraryVerifiesWithTheSecretAsItWasTyped(t *testing.T) {
	raw := func(secret string) (*standardwebhooks.Webhook, error) {
		return standardwebhooks.NewWebhookRaw([]byte(secret))
	}
	for _, c := range []struct {
		secret string
		read   func(string) (*standardwebhooks.Webhook, error)
	}{
		{"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", standardwebhooks.NewWebhook},
		{"password", standardwebhooks.NewWebhook},
		{"password", raw},
		{"not base64, café", raw},
	} {
		verifier, err := c.read(c.secret)
		if err != nil {
			t.Fatal(err)
		}
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); verifier.Verify(body, r.Header) != nil {
				w.WriteHeader(401)
			}
		})
		if err := post(t.Context(), newClient(true), api.Webhook{URL: url, Secret: c.secret}, someEvent); err != nil {
			t.Errorf("%s: %v", c.secret, err)
		}
		if post(t.Context(), newClient(true), api.Webhook{URL: url, Secret: "another"}, someEvent) == nil {
			t.Errorf("%s: another secret passed", c.secret)
		}
	}
}

func TestMessageIDDiffersBetweenFleetsAndHoldsNoDot(t *testing.T) {
	otherEnv, otherFleet := someEvent, someEvent
	otherEnv.Env, otherFleet.Fleet = "prod", "lobby"
	if id := messageID(someEvent); id == messageID(otherEnv) || id == messageID(otherFleet) || strings.Contains(id, ".") {
		t.Fatal(id)
	}
}

func TestLoopbackIsNotDialledUnlessAllowed(t *testing.T) {
	url := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the receiver was reached") })
	client := newClient(false)
	if err := post(t.Context(), client, api.Webhook{URL: url, Secret: "s"}, someEvent); !errors.Is(err, endpoint.ErrPrivate) {
		t.Errorf("by address: %v", err)
	}
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(url, "http://"))
	if _, err := client.Transport.(*http.Transport).DialContext(t.Context(), "tcp4", "localhost:"+port); !errors.Is(err, endpoint.ErrPrivate) {
		t.Errorf("by name: %v", err)
	}
}

func TestFailureIsExplainedWithoutTheURL(t *testing.T) {
	elsewhere := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for want, handle := range map[string]http.HandlerFunc{
		"answered 307, and usher follows no redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		},
		"answered 410":   func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.RequestURI, http.StatusGone) },
		"did not answer": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"does not speak": func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "%s\r\n\r\n", r.RequestURI)
			conn.Close()
		},
	} {
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			io.Copy(io.Discard, r.Body)
			handle(w, r)
		})
		client := newClient(true)
		if want == "did not answer" {
			client.Timeout = 50 * time.Millisecond
		}
		err := post(t.Context(), client, api.Webhook{URL: url + "/hunter2?token=hunter2", Secret: "s"}, someEvent)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
