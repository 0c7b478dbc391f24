//go:build unix

package store

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestClusterIsFoundFromAnySeedAndEachFleetGoesStraightToItsMaster(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, 3, 0, "--requirepass", "hush")
	dead := "127.0.0.1:" + freePort(t)
	r := newRig(t, "redis://:hush@"+dead+"?addr="+cluster.Nodes[2].Addr)
	for i := range 12 {
		fleet := Fleet{"dev", fmt.Sprint("f", i)}
		r.must(r.set(fleet, i+1))
		r.has(cluster.Master(fleet.prefix()), fleet, i+1)
		_, _, err := r.ScanHash(t.Context(), fleet, "rooms", "", 0, 10)
		r.must(err)
	}
	for _, node := range cluster.Nodes {
		if node.Says("MOVED", "info", "errorstats") {
			t.Errorf("%s had to redirect", node.Addr)
		}
		if node.Says("cmdstat_command", "info", "commandstats") || node.Says("cmdstat_cluster|shards", "info", "commandstats") {
			t.Errorf("go-redis asked %s by itself", node.Addr)
		}
		r.hearsSignal(node)
	}
}

func TestMastersMayDifferOnlyInTheirLoopbackAddress(t *testing.T) {
	port := freePort(t)
	s := &Store{connection: &connection{target: &target{options: &redis.Options{}}}}
	s.masters.ranges = []slotRange{{0, 8191, "127.0.0.1:" + port}, {8192, 16383, "127.0.0.2:" + port}}
	cluster := s.newClusterClient()
	defer cluster.Close()
	for i, key := range []string{"b", "a"} { // slots 3300 and 15495
		if node, err := cluster.MasterForKey(t.Context(), key); err != nil || node.Options().Addr != s.masters.ranges[i].addr {
			t.Errorf("%s goes to %v, %v", key, node, err)
		}
	}
}

func freePort(t *testing.T) string {
	port, err := redisproc.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}

func TestStartChecksEveryMasterOfACluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, 3, 0)
	cluster.Nodes[2].Do("config", "set", "maxmemory-policy", "allkeys-lru")
	single := testenv.Standalone(t)
	for url, want := range map[string]string{
		cluster.URL():                         cluster.Nodes[2].Addr + " evicts keys",
		cluster.URL() + "/2":                  "refused the URL's database",
		cluster.URL() + "?addr=nowhere":       "not host:port",
		single.URL() + "?addr=" + single.Addr: "not part of a Cluster",
		single.URL() + "?sentinel_password=x": "no master_name",
	} {
		if _, err := Open(t.Context(), Options{URL: url}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", url, err, want)
		}
	}
}

func TestCallsWaitWhileTheirSlotMoves(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, 2, 0)
	r := newRig(t, cluster.URL())
	r.must(r.set(someFleet, 1))
	from := cluster.Master(someFleet.prefix())
	to := cluster.Nodes[1-slices.Index(cluster.Nodes, from)]

	answer, asked := make(chan error, 1), false
	r.must(cluster.MoveSlot(someFleet.prefix(), to, func() {
		if asked {
			return
		}
		asked = true
		r.refused(r.set(someFleet, 2), "moving")
		from.Do("config", "resetstat")
		go func() { answer <- r.set(someFleet, 3) }()
		testenv.Eventually(t, "a refusal", func() bool { return from.Says("errorstat_", "info", "errorstats") })
	}))
	r.must(<-answer)
	r.has(to, someFleet, 3)
	_, err := r.ReadFields(t.Context(), someFleet, Fields{"beats", []string{"a"}}, Fields{"instances", []string{"b"}})
	r.must(err)
}

func TestFrozenMasterStopsOnlyItsOwnFleets(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, 3, 0, "--cluster-node-timeout", "60000")
	r := newRig(t, cluster.URL())
	stopped, other := fleetOn(cluster, true), fleetOn(cluster, false)
	r.must(r.set(stopped, 1))
	r.must(r.set(other, 1))
	frozen, alive := cluster.Master(stopped.prefix()), cluster.Master(other.prefix())
	frozen.Process().Signal(syscall.SIGSTOP)

	// More calls wait for the frozen master than its pool has connections.
	answers := make(chan error, 100)
	for range cap(answers) {
		go func() {
			_, _, err := r.ScanHash(t.Context(), stopped, "rooms", "", 0, 1)
			answers <- err
		}()
	}
	for range cap(answers) {
		r.must(r.set(other, 2))
		r.refused(<-answers, "does not answer")
	}
	r.must(r.Ping(t.Context()))
	r.hearsSignal(alive)
	r.must(newRig(t, alive.URL()).get(other))

	frozen.Process().Signal(syscall.SIGCONT)
	r.setSoon(stopped, 2)
	if gone, back := r.logged(frozen.Addr+" cannot be used"), r.logged(frozen.Addr+" answers again"); gone != 1 || back != 1 {
		t.Fatalf("logged as gone %d times, and as back %d times", gone, back)
	}
}

func TestClusterFailoverKeepsAnsweredWrites(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, 3, 1)
	r := newRig(t, cluster.URL())
	fleet := fleetOn(cluster, false)
	r.setSoon(fleet, 1)
	master := cluster.Master(fleet.prefix())
	replica := cluster.ReplicasOf(master)[0]
	if !master.Says("cmdstat_wait:", "info", "commandstats") {
		t.Fatal("WAIT did not go to the fleet's master")
	}
	r.setSoon(fleet, 2)
	master.Kill()
	testenv.Eventually(t, "the failover", func() bool { return r.get(fleet) == nil })
	r.has(replica, fleet, 2)
	r.setSoon(fleet, 3)
	r.has(replica, fleet, 3)
}

func TestClusterMasterInAMinorityAnswersNoDurableWrite(t *testing.T) {
	t.Parallel()
	// So long does a master go on serving by itself, while the others may promote its replica.
	cluster := testenv.Cluster(t, 3, 1, "--cluster-node-timeout", "60000")
	r := newRig(t, cluster.URL())
	r.setSoon(someFleet, 1)
	master := cluster.Master(someFleet.prefix())
	others := slices.DeleteFunc(slices.Clone(cluster.Nodes[:3]), func(node *redisproc.Server) bool { return node == master })
	replica := cluster.ReplicasOf(master)[0]
	for _, node := range others {
		node.Process().Signal(syscall.SIGSTOP)
	}
	replica.Kill()
	for end := time.Now().Add(3 * settleTime); time.Now().Before(end); {
		r.refused(r.set(someFleet, 2), "replica")
	}
	r.must(r.get(someFleet))

	others[0].Process().Signal(syscall.SIGCONT)
	r.setSoon(someFleet, 3)
}

func TestCallOutlastsWhatPasses(t *testing.T) {
	t.Parallel()
	for refusal, c := range map[string]struct{ begin, end []any }{
		"READONLY":   {[]any{"replicaof", "127.0.0.1", 0}, []any{"replicaof", "no", "one"}},
		"NOREPLICAS": {[]any{"config", "set", "min-replicas-to-write", 1}, []any{"config", "set", "min-replicas-to-write", 0}},
		"BUSY":       {[]any{"eval", "while true do end", 0}, []any{"script", "kill"}},
	} {
		t.Run(refusal, func(t *testing.T) {
			t.Parallel()
			server := testenv.Standalone(t, "--busy-reply-threshold", "10")
			r := newRig(t, server.URL())
			r.must(r.set(someFleet, 1))
			go server.Do(c.begin...)
			testenv.Eventually(t, refusal, func() bool { return strings.HasPrefix(fmt.Sprint(server.Do("del", "x").Err()), refusal) })
			time.AfterFunc(200*time.Millisecond, func() { server.Do(c.end...) })
			r.must(r.set(someFleet, 2))
		})
	}
}

func TestServerThatLoadsItsDataIsWaitedFor(t *testing.T) {
	t.Parallel()
	server := testenv.Standalone(t, "--key-load-delay", "200000", "--loading-process-events-interval-bytes", "1024", "--rdbcompression", "no")
	r := newRig(t, server.URL())
	r.must(r.set(someFleet, 1))
	for i := range 30 {
		server.Do("set", i, strings.Repeat("x", 2048))
	}
	r.must(server.Do("bgrewriteaof").Err())
	testenv.Eventually(t, "the snapshot", func() bool { return server.Says("aof_rewrite_in_progress:0", "info", "persistence") })
	server.Kill()
	r.must(server.Resume())
	r.refused(r.get(someFleet), "LOADING")
	testenv.Eventually(t, "the data", func() bool { return r.get(someFleet) == nil })
	r.has(server, someFleet, 1)
}
