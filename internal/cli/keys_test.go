package cli

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestNewKeyWorksWithinItsReachUntilItIsRevoked(t *testing.T) {
	s := realShell(t)
	key := decoded[api.Key](s, "keys create board --role viewer --only-env prod")
	s.has(s.ok("keys"), key.ID+" board viewer prod (any) api")
	s.ok("rooms --env prod --key", key.Key)
	s.exits(exitFailed, "rooms --key", key.Key)
	s.ok("keys revoke", key.ID)
	s.exits(exitFailed, "rooms --env prod --key", key.Key)
}

func TestKeyInAFileIsMadeWithoutAServer(t *testing.T) {
	s := fakeShell(t, func() (int, any) { t.Error("the server was asked"); return 500, nil })
	t.Setenv("USHER_KEY", "")
	file := filepath.Join(t.TempDir(), "keys.json")
	secret := strings.TrimSpace(s.ok("keys create owner --role admin --in-file", file))

	front := must.Get(server.Start(t.Context(), server.Config{Listen: "127.0.0.1:0", KeysFile: file}))
	defer front.Stop(context.Background())
	s.has(s.ok("keys list --url", front.URL, "--key", secret), "owner admin (any) (any) file")
}
