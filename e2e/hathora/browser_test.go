//go:build linux

package hathora

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/chromium"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// The game server is a plain process here, since Chromium cannot run beside a container engine.
func TestPageOnAnotherOriginReachesItsLobbyOverWSS(t *testing.T) {
	if _, err := chromium.Program(); err != nil {
		testenv.Missing(t, "Chromium", err)
	}
	s, certificate := newStudio(t), testenv.SelfSigned(t)
	s.startAgent("--tls-cert", certificate.CertFile, "--tls-key", certificate.KeyFile)
	var app struct{ AppID string }
	s.run("app.js", &app)
	_, err := s.admin.Deploy(s.ctx, app.AppID, api.DeploymentRequest{
		Command: []string{filepath.Join(binaries, "gameserver"), "-listen", "127.0.0.1:{port}"}, Transport: api.TransportTLS,
	})
	must.Do(t, err)
	page := servePage(t)

	browser, err := chromium.Start(t.Context(), certificate.Leaf)
	must.Do(t, err)
	defer browser.Close()
	tab, closeTab := browser.NewTab()
	defer closeTab()
	tab, cancel := context.WithTimeout(tab, patience)
	defer cancel()
	must.Do(t, chromedp.Do(tab, chromedp.Navigate(page)))
	got, err := chromedp.Run(tab, chromedp.Evaluate[played](fmt.Sprintf("play(%q, %q)", s.url, app.AppID), chromedp.EvalAwaitPromise))
	must.Do(t, err)

	for what, holds := range map[string]bool{
		"both pings come back":             slices.Equal(got.Pings, []string{"/ws", "/"}),
		"the lobby is listed":              slices.Equal(got.Listed, []string{got.Lobby.RoomID}),
		"the transport is tls":             got.Transport == "tls",
		"the server knows the player":      got.Welcome.Player != "" && got.Welcome.Player == got.Lobby.CreatedBy,
		"the server is the lobby's":        got.Welcome.Env["HATHORA_INITIAL_ROOM_ID"] == got.Lobby.RoomID,
		"the server answers":               got.Echo == 42,
		"the page can read an error":       got.MissingLobby == "ApiError 404",
		"a developer's route is kept away": got.DeveloperRoute == "ConnectionError",
	} {
		if !holds {
			t.Errorf("want that %s: %+v", what, got)
		}
	}
}

// played is what scripts/page.js saw.
type played struct {
	Pings  []string `json:"pings"`
	Listed []string `json:"listed"`
	Lobby  struct {
		RoomID    string `json:"roomId"`
		CreatedBy string `json:"createdBy"`
	} `json:"lobby"`
	Transport string `json:"transport"`
	Welcome   struct {
		Player string            `json:"player"`
		Env    map[string]string `json:"env"`
	} `json:"welcome"`
	Echo           int    `json:"echo"`
	MissingLobby   string `json:"missingLobby"`
	DeveloperRoute string `json:"developerRoute"`
}

// servePage bundles the game with the SDK, and returns its URL, whose host and port are not usher's.
func servePage(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command("node_modules/.bin/esbuild", "--bundle", "--outdir="+dir, "scripts/page.js").CombinedOutput(); err != nil {
		t.Fatalf("esbuild: %v: %s", err, out)
	}
	must.Do(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte(`<!doctype html><script src="page.js"></script>`), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", chromium.PlainHost, 1)
}
