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

// connected is a front end to which each of a crowd's servers has a connection.
type connected struct {
	*rig
	servers *crowd
	address string
	serve   []string
}

// startConnected starts a front end with a Redis of its own, and no server yet.
func (r *rig) startConnected(withTLS bool) *connected {
	c := &connected{rig: r.another()}
	c.startRedis()
	c.serve = []string{"serve", "--data-dir", c.dir + "/serve"}
	c.servers = newCrowd(fleet{rooms: r.share(10), size: 1, capacity: 8}, heldEvery, c.adminKey)
	if withTLS {
		certificate := must.Get(testenv.WriteCertificate(c.dir, must.Get(rsa.GenerateKey(rand.Reader, 2048))))
		c.serve = append(c.serve, "--tls-cert", certificate.CertFile, "--tls-key", certificate.KeyFile)
		c.servers.tls = certificate.Client()
		c.servers.tls.ServerName = "localhost"
	}
	c.address = c.start(r.usher, c.serve...)
	return c
}

// settle returns once no beat has failed for two rounds.
func (c *connected) settle() {
	failed, taken := c.servers.failed.Load(), c.servers.taken.Load()
	c.poll(100*time.Millisecond, patience, "the servers do not all connect", func() bool {
		if now := c.servers.failed.Load(); now != failed {
			failed, taken = now, c.servers.taken.Load()
		}
		return c.servers.taken.Load()-taken >= int64(2*len(c.servers.beats))
	})
}

// measureRestart kills the only front end under servers that all have a TLS connection, and starts it again.
func measureRestart(r *rig) []row {
	own := r.startConnected(true)
	defer own.servers.start(r.ctx, own.address)()
	own.settle()
	stale := r.alternate(func() float64 {
		since := fmt.Sprint(time.Now().UnixMilli())
		own.stopLast()
		own.startAt(own.address, r.usher, own.serve...)
		own.settle()
		events := must.Get(own.client.XRange(r.ctx, "usher:{bench/arena}:events", since, "+").Result())
		return float64(len(slices.DeleteFunc(events, func(e redis.XMessage) bool { return e.Values["type"] != string(api.EventRoomStale) })))
	})[0]
	return []row{{
		measure: fmt.Sprintf("%s, with %s TLS connections and an RSA certificate", restartName, thousands(float64(len(own.servers.beats)))),
		result:  spread(stale, thousands, ""), target: "at most 0", missed: median(stale) > 0,
	}}
}
