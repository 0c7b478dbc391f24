//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

const newKey = `{"name":"one","role":"viewer"}`

func on(t *testing.T, url string, more ...string) []string {
	return append([]string{"--redis", url, "--data-dir", t.TempDir(), "--admin-key", adminKey}, more...)
}

func withReplicas(t *testing.T, count int, args ...string) (master *redisproc.Server, replicas []*redisproc.Server) {
	master = testenv.Standalone(t, args...)
	host, port, _ := strings.Cut(master.Addr, ":")
	for range count {
		replicas = append(replicas, testenv.Standalone(t, "--replicaof", host, port))
	}
	testenv.Eventually(t, "the replicas", func() bool { return master.Replicas() == count })
	return master, replicas
}

func TestRedisThatKeepsNothingNeedsVolatile(t *testing.T) {
	t.Parallel()
	url := testenv.Standalone(t, "--appendonly", "no").URL()
	refusesToServe(t, on(t, url), "appendonly", "--volatile")
	serve(t, on(t, url, "--volatile")...).expect("POST /v1/keys", newKey, 201)
}

func TestMasterThatHasOnlyLostItsReplicaIsTaken(t *testing.T) {
	t.Parallel()
	master, replicas := withReplicas(t, 1, "--appendonly", "no")
	replicas[0].Kill()
	testenv.Eventually(t, "the loss", func() bool { return master.Replicas() == 0 })
	serve(t, on(t, master.URL())...).expect("POST /v1/keys", newKey, 201)
}

func TestSettingThatLosesDataIsNoticedAfterTheStart(t *testing.T) {
	t.Parallel()
	redis := testenv.Standalone(t)
	s := serve(t, on(t, redis.URL())...)
	for i, change := range [][3]string{{"maxmemory-policy", "allkeys-lru", "noeviction"}, {"appendonly", "no", "yes"}} {
		body := fmt.Sprintf(`{"name":"key-%d","role":"viewer"}`, i)
		redis.Do("config", "set", change[0], change[1])
		s.expectSoon("GET /readyz", "", 503, change[0])
		s.expect("POST /v1/keys", body, 503, change[0])
		redis.Do("config", "set", change[0], change[2])
		s.expectSoon("GET /readyz", "", 200)
		s.expect("POST /v1/keys", body, 201)
	}
}

func TestPausedReplicaStopsCounting(t *testing.T) {
	t.Parallel()
	master, replicas := withReplicas(t, 2)
	s := serve(t, on(t, master.URL())...)
	s.expectSoon("PATCH "+arena, `{"stale_after_ms":600000,"remove_after_ms":600000}`, 200)
	s.expect("POST "+arena+"/heartbeat", `{"instance":"pod","rooms":[{"name":"m","capacity":100}]}`, 200)
	if err := replicas[1].Do("client", "pause", 600_000, "write").Err(); err != nil {
		t.Fatal(err)
	}
	s.expectSoon("POST "+arena+"/reservations", `{"players":["ada"]}`, 201)
	for i := range 10 {
		s.expect("POST "+arena+"/reservations", fmt.Sprintf(`{"players":["p%d"]}`, i), 201)
	}
	s.expect("GET "+arena+"/rooms/m", "", 200, `"free":89`)
}

func TestReplicaWithoutWaitNeedsVolatile(t *testing.T) {
	t.Parallel()
	master, _ := withReplicas(t, 1, "--rename-command", "WAIT", "")
	refusesToServe(t, on(t, master.URL()), "WAIT", "--volatile")
	serve(t, on(t, master.URL(), "--volatile")...).expect("POST /v1/keys", newKey, 201)
}

func TestRedisUserWithoutInfoIsRefusedUntilItHasWhatIsNamed(t *testing.T) {
	t.Parallel()
	redis := testenv.Standalone(t, "--user", "usher", "on", ">word", "~usher:*", "&usher:signals", "+@all", "-@dangerous")
	url := "redis://usher:word@" + redis.Addr
	refusesToServe(t, on(t, url), "INFO", "+info +wait")
	redis.Do("acl", "setuser", "usher", "+info", "+wait")
	serve(t, on(t, url)...).expect("POST /v1/keys", newKey, 201)
}

func TestRedisGetsAClientCertificate(t *testing.T) {
	t.Parallel()
	own, redis := testenv.SelfSigned(t), testenv.SelfSigned(t)
	port, _ := redisproc.FreePort()
	testenv.Standalone(t, "--tls-port", port, "--tls-cert-file", redis.CertFile, "--tls-key-file", redis.KeyFile, "--tls-ca-cert-file", own.CertFile)
	url := "rediss://127.0.0.1:" + port
	refusesToServe(t, on(t, url), "--redis-tls-ca")
	refusesToServe(t, on(t, url, "--redis-tls-ca", redis.CertFile), "--redis-tls-cert")
	serve(t, on(t, url, "--redis-tls-ca", redis.CertFile, "--redis-tls-cert", own.CertFile, "--redis-tls-key", own.KeyFile)...).expect("POST /v1/keys", newKey, 201)
}
