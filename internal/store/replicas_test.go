//go:build unix

package store

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func replicated(t *testing.T, count int) (r *rig, master *redisproc.Server, replicas []*redisproc.Server) {
	master = testenv.Standalone(t)
	host, port, _ := strings.Cut(master.Addr, ":")
	for range count {
		replicas = append(replicas, testenv.Standalone(t, "--replicaof", host, port))
	}
	testenv.Eventually(t, "the replicas", func() bool { return master.Replicas() == count })
	r = newRig(t, master.URL())
	r.setSoon(someFleet, 1)
	return r, master, replicas
}

func TestSecondRunWaitsForTheWriteOfTheFirst(t *testing.T) {
	t.Parallel()
	r, master, replicas := replicated(t, 1)
	// The replica stays in touch, but applies nothing.
	r.must(replicas[0].Do("client", "pause", 60_000, "write").Err())
	r.refused(r.setAs("twice ", someFleet, 2), "replica")
	r.has(master, someFleet, 2)

	// Another front end's connections have written nothing.
	other := newRig(t, master.URL())
	other.refused(other.setAs("twice ", someFleet, 2), "replica")

	r.must(replicas[0].Do("client", "unpause").Err())
	r.must(master.Do("config", "set", "maxmemory", 1).Err())
	other.must(other.setAs("twice ", someFleet, 2))
	r.has(replicas[0], someFleet, 2)
	if master.Do("exists", someFleet.prefix()+markKey).Val() != int64(0) {
		t.Fatal("the mark was left")
	}
}

func TestWriteWaitsForEveryReplica(t *testing.T) {
	t.Parallel()
	r, _, replicas := replicated(t, 2)
	replicas[1].Process().Signal(syscall.SIGSTOP)
	r.refused(r.set(someFleet, 2), "replica")
	r.must(r.get(someFleet))
	if r.logged("cannot be used") != 1 || r.logged("answers again") != 0 {
		t.Fatal("the refusal was not logged once")
	}
}

func TestLostReplicaIsMissedUntilItCannotHaveBeenPromoted(t *testing.T) {
	one := map[string]string{"master_replid": "a", "slave0": "ip=::1,port=1,state=online,offset=9,lag=0"}
	none := map[string]string{"master_replid": "a"}
	for name, c := range map[string]struct {
		info           map[string]string
		discovered     bool
		ago, confirmed time.Duration
		stillRequired  int
	}{
		"just gone":                  {none, false, time.Second, 0, 1},
		"gone for long":              {none, false, time.Minute, 0, 0},
		"silent for long":            {map[string]string{"master_replid": "a", "slave0": "state=online,offset=9,lag=60"}, false, time.Minute, 0, 0},
		"another master has the URL": {map[string]string{"master_replid": "b"}, false, 0, 0, 0},
		"not confirmed since":        {none, true, time.Hour, -time.Hour, 1},
		"confirmed too soon":         {none, true, time.Second, 0, 1},
		"confirmed":                  {none, true, time.Minute, 0, 0},
	} {
		var r replicas
		r.note(one, c.discovered)
		r.note(c.info, c.discovered)
		r.missedSince = r.missedSince.Add(-c.ago)
		r.confirmMaster(time.Now().Add(c.confirmed))
		if r.note(c.info, c.discovered); r.needed != c.stillRequired {
			t.Errorf("%s: %d are needed", name, r.needed)
		}
	}
}

func TestSentinelFailoverKeepsAnsweredWrites(t *testing.T) {
	t.Parallel()
	group := testenv.Sentinel(t, 1, "--requirepass", "hush", "--masterauth", "hush")
	r := newRig(t, strings.Replace(group.URL(), "//", "//:hush@", 1))
	r.setSoon(someFleet, 1)
	group.Nodes[0].Process().Signal(syscall.SIGSTOP)
	testenv.Eventually(t, "the failover", func() bool { return r.get(someFleet) == nil })
	r.has(group.Nodes[1], someFleet, 1)
	// The new master has no replica yet, and the first sentinel is gone.
	group.Sentinels[0].Kill()
	r.setSoon(someFleet, 2)
	r.has(group.Nodes[1], someFleet, 2)
	r.hearsSignal(group.Nodes[1])

	for url, want := range map[string]string{
		group.Sentinels[1].URL():                        "add ?master_name",
		group.Sentinels[1].URL() + "?master_name=other": "No such master",
		group.Sentinels[1].URL() + "?master_name=usher": "check the user and password",
	} {
		if _, err := Open(t.Context(), Options{URL: url}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", url, err, want)
		}
	}
}

func TestMasterWhoseReplicaMayHaveBeenPromotedAnswersNoDurableWrite(t *testing.T) {
	t.Parallel()
	group := testenv.Sentinel(t, 1)
	r := newRig(t, group.URL())
	r.setSoon(someFleet, 1)
	// usher and the master are left with one sentinel, which knows of no failover.
	group.Sentinels[1].Kill()
	group.Sentinels[2].Kill()
	group.Nodes[1].Kill()
	for end := time.Now().Add(2 * settleTime); time.Now().Before(end); {
		r.refused(r.set(someFleet, 2), "replica")
	}
	r.must(r.get(someFleet))
	late := newRig(t, group.URL())
	late.refused(late.set(someFleet, 2), "do not confirm")

	// A majority says that there was no failover, and the master goes on alone.
	r.must(group.Sentinels[1].Resume())
	r.setSoon(someFleet, 3)
	late.setSoon(someFleet, 4)
}

func TestSentinelsAndMasterOverTLSWithPasswordsOfTheirOwn(t *testing.T) {
	t.Parallel()
	cert, masterPort, sentinelPort := testenv.SelfSigned(t), freePort(t), freePort(t)
	tls := []string{"--tls-cert-file", cert.CertFile, "--tls-key-file", cert.KeyFile, "--tls-ca-cert-file", cert.CertFile, "--tls-auth-clients", "no"}
	master := testenv.Standalone(t, append(tls, "--tls-port", masterPort, "--requirepass", "data")...)
	sentinel, err := redisproc.StartLoneSentinel(append(tls, "--tls-port", sentinelPort, "--tls-replication", "yes", "--requirepass", "watch",
		"--sentinel", "monitor", "main", "127.0.0.1", masterPort, "1", "--sentinel", "auth-pass", "main", "data")...)
	if err != nil {
		t.Fatal(err)
	}
	defer sentinel.Close()
	// A sentinel listens before it has written its file, and answers only after.
	testenv.Eventually(t, "the sentinel", func() bool { return kindOf(sentinel.Do("ping").Err()) == permanent })
	url := "rediss://:data@127.0.0.1:" + sentinelPort + "?master_name=main&sentinel_password=watch"
	if _, err := Open(t.Context(), Options{URL: url}); err == nil || !strings.Contains(err.Error(), "certificate") || strings.Contains(err.Error(), "watch") {
		t.Fatalf("an unknown certificate gave %v", err)
	}
	r := newRig(t, url+"&skip_verify=true")
	r.setSoon(someFleet, 1)
	r.has(master, someFleet, 1)
}
