//go:build unix

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const restartName = "Rooms that go stale in a restart"

// measureRestart kills the only front end under servers that all have a TLS connection, and starts it again.
func measureRestart(r *rig) []row {
	own := r.another()
	own.startRedis()
	certificate := must.Get(testenv.WriteCertificate(own.dir, must.Get(rsa.GenerateKey(rand.Reader, 2048))))
	serve := []string{"serve", "--data-dir", own.dir + "/serve", "--tls-cert", certificate.CertFile, "--tls-key", certificate.KeyFile}
	address := own.start(r.usher, serve...)
	servers := newCrowd(fleet{rooms: r.share(10), size: 1, capacity: 8}, heldEvery, own.adminKey)
	servers.tls = certificate.Client()
	servers.tls.ServerName = "localhost"
	defer servers.start(r.ctx, address)()

	// settle returns once no beat has failed for a whole round.
	settle := func() {
		failed, taken := servers.failed.Load(), servers.taken.Load()
		r.poll(100*time.Millisecond, 2*patience, "the servers do not all connect", func() bool {
			if now := servers.failed.Load(); now != failed {
				failed, taken = now, servers.taken.Load()
			}
			return servers.taken.Load()-taken >= int64(2*len(servers.beats))
		})
	}
	settle()
	stale := r.alternate(func() float64 {
		since := fmt.Sprint(time.Now().UnixMilli())
		own.stopLast()
		own.startAt(address, r.usher, serve...)
		settle()
		events := must.Get(own.client.XRange(r.ctx, "usher:{bench/arena}:events", since, "+").Result())
		return float64(len(slices.DeleteFunc(events, func(e redis.XMessage) bool { return e.Values["type"] != string(api.EventRoomStale) })))
	})[0]
	return []row{{
		measure: fmt.Sprintf("%s, with %s TLS connections and an RSA certificate", restartName, thousands(float64(len(servers.beats)))),
		result:  spread(stale, thousands, ""), target: "at most 0", missed: median(stale) > 0,
	}}
}
