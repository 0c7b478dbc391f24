package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func TestAgentExitsOnBadFlagsAndOnAWrongKey(t *testing.T) {
	s := fakeShell(t, func() (int, any) { return http.StatusUnauthorized, api.ErrUnauthorized.Errorf("the key is not known") })
	const agent = "agent --ping-listen off --data-dir"
	if _, stderr := s.exits(exitFailed, agent, t.TempDir()); !strings.Contains(stderr, "refuses this agent: the key is not known") {
		t.Error(stderr)
	}
	t.Setenv("USHER_PORTS", "9-8")
	if _, stderr := s.exits(exitUsage, agent, t.TempDir()); !strings.Contains(stderr, "is not LOW-HIGH") {
		t.Error(stderr)
	}
}
