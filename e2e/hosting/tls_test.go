//go:build linux

package hosting

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPlainGameIsPlayedOverTLSAlsoAfterItsAgentIsKilled(t *testing.T) {
	s := newStudio(t)
	c := testenv.SelfSigned(t)
	a := s.startAgent("--tls-cert", c.CertFile, "--tls-key", c.KeyFile)
	s.deploy(api.DeploymentRequest{Command: game("--no-sdk"), Transport: api.TransportTLS})
	room := s.open("table")
	join := func(name string) *player {
		conn, err := tls.Dial("tcp", fmt.Sprint(room.Connect.Host, ":", room.Connect.Port), c.Client())
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		p := &player{t, conn, bufio.NewScanner(conn)}
		p.say("join", name, room.Name)
		p.await("welcome")
		return p
	}
	join("ann").ping()
	testenv.Eventually(t, "a player and a sample", func() bool {
		p := s.process(room.Instance)
		return p.Connections == 1 && p.MemoryMB > 0
	})
	if regions, err := s.admin.Regions(s.ctx); len(regions) != 1 || !strings.HasPrefix(regions[0].URL, "wss://") {
		t.Errorf("the regions are %s (%v)", show(regions), err)
	}

	a.restart()
	s.wantUntouched(room)
	join("bob").win()
}
