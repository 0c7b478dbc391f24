// Package testenv gives tests the real things that they run against.
package testenv

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
)

// Missing ends a test that lacks a program: as a failure in CI, and as a skip elsewhere.
func Missing(t testing.TB, what string, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", what, err)
	}
	t.Skipf("skipped, because %s is missing: %v", what, err)
}

// on reports whether USHER_TEST_STORES, a list of embedded, redis and cluster, names a store.
func on(t testing.TB, store string) bool {
	t.Helper()
	stores := strings.Split(cmp.Or(os.Getenv("USHER_TEST_STORES"), "embedded,redis"), ",")
	for _, name := range stores {
		if name != "embedded" && name != "redis" && name != "cluster" {
			t.Fatalf("USHER_TEST_STORES: %q is not embedded, redis or cluster", name)
		}
	}
	return slices.Contains(stores, store)
}

// Clustered reports whether [Redis] and [RedisURL] give a Cluster, which they do
// when USHER_TEST_STORES names cluster and not redis.
func Clustered(t testing.TB) bool { return on(t, "cluster") && !on(t, "redis") }

func started[T interface{ Close() }](t testing.TB, start func() (T, error)) T {
	t.Helper()
	if _, err := redisproc.Program(); err != nil {
		Missing(t, "redis-server", err)
	}
	servers, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(servers.Close)
	return servers
}

// Standalone starts a Redis server that is never part of a Cluster, and ends with the test.
func Standalone(t testing.TB, args ...string) *redisproc.Server {
	t.Helper()
	return started(t, func() (*redisproc.Server, error) { return redisproc.Start(args...) })
}

// Redis starts one server that holds all data, for a test to look into, freeze or kill.
// Where tests are [Clustered], it is a Cluster's only master.
func Redis(t testing.TB, args ...string) *redisproc.Server {
	t.Helper()
	if Clustered(t) {
		return Cluster(t, 1, 0, args...).Nodes[0]
	}
	return Standalone(t, args...)
}

// RedisURL is [Redis] for a test that needs only an address. Its Cluster has three masters.
func RedisURL(t testing.TB) string {
	t.Helper()
	if Clustered(t) {
		return Cluster(t, 3, 0).URL()
	}
	return Standalone(t).URL()
}

// Cluster starts a Redis Cluster, which ends with the test.
func Cluster(t testing.TB, masters, replicasEach int, args ...string) *redisproc.Cluster {
	t.Helper()
	return started(t, func() (*redisproc.Cluster, error) { return redisproc.StartCluster(masters, replicasEach, args...) })
}

// Sentinel starts a master, its replicas and three sentinels, which end with the test.
func Sentinel(t testing.TB, replicas int, args ...string) *redisproc.Sentinel {
	t.Helper()
	return started(t, func() (*redisproc.Sentinel, error) { return redisproc.StartSentinel(replicas, args...) })
}

// BothStores runs a test on the embedded store, whose URL is "", and on a Redis of its own;
// or on the stores that USHER_TEST_STORES names.
func BothStores(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	if on(t, "embedded") {
		t.Run("embedded", func(t *testing.T) { test(t, "") })
	}
	if on(t, "redis") {
		t.Run("redis", func(t *testing.T) { test(t, Standalone(t).URL()) })
	}
	if on(t, "cluster") {
		t.Run("cluster", func(t *testing.T) { test(t, Cluster(t, 3, 0).URL()) })
	}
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
