package registry

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
)

// The driver's log is one for a whole program, so the test runs again in a process of its own.
func TestOpenLeavesTheHostProgramsRedisLogAlone(t *testing.T) {
	if os.Getenv("BE_HOST") == "" {
		host := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		host.Env = append(os.Environ(), "BE_HOST=1")
		if output, err := host.CombinedOutput(); err != nil || !strings.Contains(string(output), "failed to dial") {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	rooms, err := Open(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer rooms.Close()
	port, _ := redisproc.FreePort()
	own := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, MaxRetries: -1, DialerRetries: 1})
	defer own.Close()
	own.Ping(context.Background())
}
