//go:build linux

package hosting

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPlayersOverTLSStayWhenTheirAgentIsKilled(t *testing.T) {
	s := newStudio(t)
	c := testenv.SelfSigned(t)
	a := s.startAgent("--tls-cert", c.CertFile, "--tls-key", c.KeyFile)
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), Transport: api.TransportTLS})
	room := s.open("table")
	join := func(name string) *player {
		conn, err := tls.Dial("tcp", fmt.Sprint(room.Connect.Host, ":", room.Connect.Port), c.Client())
		must.Do(t, err)
		t.Cleanup(func() { conn.Close() })
		p := &player{t, conn, bufio.NewScanner(conn)}
		p.say("join", name, room.Name)
		p.await("welcome")
		return p
	}
	ann := join("ann")
	ann.ping()
	testenv.Eventually(t, "a player and a sample", func() bool {
		p := s.process(room.Instance)
		return p.Connections == 1 && p.MemoryMB > 0
	})
	if regions, err := s.admin.Regions(s.ctx); len(regions) != 1 || !strings.HasPrefix(regions[0].URL, "wss://") {
		t.Errorf("the regions are %s (%v)", show(regions), err)
	}

	a.Kill()
	ann.ping()
	join("cy").ping()
	a.restart()
	ann.ping()
	s.wantUntouched(room)
	join("bob").win()
}

func TestHathorasDiscoveryNamesEachRegionsEchoToAnyPage(t *testing.T) {
	s := newStudio(t)
	url := s.Start([]string{"USHER_ADMIN_KEY=" + adminKey}, binary("usher"),
		"serve", "--listen", "127.0.0.1:0", "--redis", s.redis.URL(), "--hathora-env", "dev", "--data-dir", filepath.Join(s.dir, "hathora"),
	).Await(`"url":"(http://[^"]+)"`)
	discover := func(version string) string {
		response, err := http.Get(url + "/discovery/" + version + "/ping")
		must.Do(t, err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK || response.Header.Get("Access-Control-Allow-Origin") != "*" {
			t.Fatalf("got %s with %v", response.Status, response.Header)
		}
		body, _ := io.ReadAll(response.Body)
		return strings.TrimSpace(string(body))
	}
	if got := discover("v2"); got != "[]" {
		t.Errorf("with no machine: %s", got)
	}

	s.startAgent("--region", "Tokyo", "--ping-listen", "off")
	s.startAgent("--region", "Sao_Paulo")
	var regions []api.Region
	testenv.Eventually(t, "the region", func() bool {
		regions, _ = s.admin.Regions(s.ctx)
		return len(regions) > 0 && discover("v2") != "[]"
	})
	want := fmt.Sprintf(`[{"region":"Sao_Paulo","host":"127.0.0.1","port":%d}]`, regions[0].Port)
	if v1, v2 := discover("v1"), discover("v2"); v1 != want || v2 != want {
		t.Errorf("got %s and %s, want %s", v1, v2, want)
	}
}
