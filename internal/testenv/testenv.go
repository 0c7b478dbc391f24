// Package testenv gives tests the real things that they run against.
package testenv

import (
	"os"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/redisproc"
)

// Missing ends a test that lacks a program: as a failure in CI, and as a skip elsewhere.
func Missing(t testing.TB, what string, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", what, err)
	}
	t.Skipf("skipped, because %s is missing: %v", what, err)
}

// Redis starts a Redis server with more arguments, which ends with the test.
func Redis(t testing.TB, args ...string) *redisproc.Server {
	t.Helper()
	if _, err := redisproc.Program(); err != nil {
		Missing(t, "redis-server", err)
	}
	server, err := redisproc.Start(args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// BothStores runs a test on the embedded store, whose URL is "", and on a Redis of its own.
func BothStores(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { test(t, "") })
	t.Run("redis", func(t *testing.T) { test(t, Redis(t).URL()) })
}

// Eventually waits for something that real time brings about, for far longer than it should take.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(60 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
