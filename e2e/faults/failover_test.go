//go:build linux

package faults

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// These lie in the slots of the load's fleet and of the keys.
const seatsSlot, globalSlot = "{dev/" + seatsFleet + "}", "{global}"

func TestSentinelFailoverLosesNoAnsweredWrite(t *testing.T) {
	parallel(t)
	group := testenv.Sentinel(t, 1)
	l := newStudio(t, group.URL()).startLoad()
	l.through(2, func(int) { l.failOver(seatsSlot, group.Nodes, group.Master) })
	l.holds("Sentinel failover")
}

func TestClusterFailoverLosesNoAnsweredWrite(t *testing.T) {
	parallel(t)
	cluster := testenv.Cluster(t, 3, 1)
	l := newStudio(t, cluster.URL()).startLoad()
	l.through(1, func(int) {
		for _, slot := range []string{seatsSlot, globalSlot} {
			master := func() *redisproc.Server { return cluster.Master(slot) }
			l.failOver(slot, cluster.ReplicasOf(master()), master)
			l.work()
		}
	})
	l.holds("Cluster failover")
}

// failOver kills a master whose replica has fallen behind, so that what was answered without waiting
// for the replica is lost. The master then returns as a replica.
func (l *load) failOver(slot string, nodes []*redisproc.Server, master func() *redisproc.Server) {
	t := l.s.t
	t.Helper()
	old := master()
	replica := nodes[slices.IndexFunc(nodes, func(node *redisproc.Server) bool { return node != old })]

	l.feels(func() {
		must.Do(t, replica.Process().Signal(syscall.SIGSTOP))
		defer replica.Process().Signal(syscall.SIGCONT)
		// What fits in the sockets would still reach the replica, so ballast fills them. The witness comes after.
		for range 16 {
			must.Do(t, old.Do("set", slot+"ballast", make([]byte, mb)).Err())
		}
		must.Do(t, old.Do("set", slot+"witness", "no replica has this").Err())
		// By then a request has waited for the replica in vain, and has been sent again.
		time.Sleep(1300 * time.Millisecond)
		old.Kill()
	})
	testenv.Eventually(t, "the replica to be the master", func() bool { return master() == replica && replica.Says("role:master", "info", "replication") })
	testenv.Eventually(t, "the new master to serve", func() bool { return replica.Do("del", slot+"ballast").Err() == nil })
	if n, err := replica.Do("exists", slot+"witness").Int(); n != 0 || err != nil {
		t.Fatalf("the failover lost nothing, not even a write that waited for no replica (%v)", err)
	}
	l.work()

	must.Do(t, old.Resume())
	testenv.Eventually(t, "the old master to follow the new", func() bool {
		return replica.Replicas() == 1 && old.Says("master_link_status:up", "info", "replication")
	})
	time.Sleep(2 * time.Second) // front ends look for replicas once a second
}

func TestMovingSlotLosesNoAnsweredWrite(t *testing.T) {
	parallel(t)
	cluster := testenv.Cluster(t, 3, 0)
	l := newStudio(t, cluster.URL()).startLoad()
	l.through(5, func(int) {
		for _, slot := range []string{seatsSlot, globalSlot} {
			from := cluster.Master(slot)
			to := cluster.Nodes[(slices.Index(cluster.Nodes, from)+1)%len(cluster.Nodes)]
			must.Do(t, from.Do("config", "resetstat").Err())
			// The pauses let requests meet the slot with some of its keys on each node.
			must.Do(t, cluster.MoveSlot(slot, to, func() { time.Sleep(100 * time.Millisecond) }))
			l.work()
			if cluster.Master(slot) != to || !from.Says("errorstat_ASK", "info", "errorstats") && !from.Says("errorstat_TRYAGAIN", "info", "errorstats") {
				t.Fatalf("%s did not move, or no request met it on its way", slot)
			}
		}
	})
	l.holds("a slot moves")
}
