//go:build unix

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/redis/go-redis/v9"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/testing/daemon"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	connections = 256
	// patience is for what should take a moment, on a machine that may be very busy.
	patience = time.Minute
)

// rig is the Redis and the servers under test, each a process of its own.
type rig struct {
	options
	ctx      context.Context
	dir      string
	redis    *redisproc.Server
	client   *redis.Client
	http     fasthttp.Client
	children []*daemon.Daemon
	closers  []func()
	// connections is how many wrk opens.
	connections int
	frozenAt    time.Time

	adminKey string
	// operator calls the front end with the admin key.
	operator *client.Client
	// The addresses of the front end and of the two yardsticks.
	front, ceiling, baseline string
}

// newRig returns one that has started nothing yet.
func newRig(ctx context.Context, opts options) *rig {
	return &rig{options: opts, ctx: ctx, adminKey: rand.Text() + rand.Text(), connections: connections}
}

// another returns a new rig, which closes with this one at the latest.
func (r *rig) another() *rig {
	own := newRig(r.ctx, r.options)
	r.onClose(func() { check(own.close()) })
	return own
}

func (r *rig) onClose(end func()) { r.closers = append(r.closers, end) }

// startAll starts a Redis, usher and the yardsticks.
func (r *rig) startAll() {
	if _, err := exec.LookPath("wrk"); err != nil {
		failf("the benchmark needs wrk: %w", err)
	}
	r.startUsher()
	r.ceiling = r.start(os.Args[0], "yardstick", "ceiling", "-")
	r.baseline = r.start(os.Args[0], "yardstick", "baseline", r.redis.Addr)
}

// startUsher starts a Redis, and usher with these flags.
func (r *rig) startUsher(flags ...string) {
	r.startRedis()
	r.startFront(r.usher, append([]string{"serve", "--data-dir", filepath.Join(r.dir, "serve")}, flags...)...)
}

// startRedis comes first, and by default gives one that keeps nothing on disk. It also makes the rig's folder.
func (r *rig) startRedis(args ...string) {
	r.dir = must.Get(os.MkdirTemp("", "usher-bench"))
	r.onClose(func() { _ = os.RemoveAll(r.dir) }) // a temporary folder
	r.redis = must.Get(redisproc.Start(append([]string{"--appendonly", "no"}, args...)...))
	r.client = redis.NewClient(&redis.Options{Addr: r.redis.Addr, ReadTimeout: time.Minute})
	r.onClose(func() {
		for len(r.children) > 0 {
			r.stopLast()
		}
		_ = r.client.Close()
		r.redis.Close()
	})
}

// startFront starts what stands in front of Redis.
func (r *rig) startFront(program string, args ...string) {
	r.front = r.start(program, args...)
	r.operator = r.clientWith(r.adminKey)
}

// start runs a server on a free port, and returns its address once it listens.
func (r *rig) start(program string, args ...string) string {
	return r.startAt("127.0.0.1:"+must.Get(redisproc.FreePort()), program, args...)
}

func (r *rig) startAt(address, program string, args ...string) string {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "USHER_LISTEN="+address, "USHER_REDIS="+r.redis.URL(), "USHER_VOLATILE=true", "USHER_ADMIN_KEY="+r.adminKey, "NODE_ENV=production")
	var log strings.Builder
	cmd.Stderr = &log
	child, err := daemon.Start(r.ctx, cmd, "tcp", address)
	if err != nil {
		failf("%w: %s", err, &log)
	}
	r.children = append(r.children, child)
	return address
}

// poll asks with pauses until something has happened. When the limit has passed, it fails with tooLate.
func (r *rig) poll(pause, limit time.Duration, tooLate string, happened func() bool) {
	ctx, cancel := context.WithTimeoutCause(r.ctx, limit, errors.New(tooLate))
	defer cancel()
	for !happened() {
		wait.For(ctx, pause)
		check(context.Cause(ctx))
	}
}

func (r *rig) sleep(pause time.Duration) {
	wait.For(r.ctx, pause)
	check(r.ctx.Err())
}

// stopLast ends the server that was started last, which may have ended already.
func (r *rig) stopLast() {
	last := len(r.children) - 1
	r.children[last].Kill()
	r.children = r.children[:last]
}

// close ends what the rig has started, the latest first. It may be called again.
func (r *rig) close() (err error) {
	for _, end := range slices.Backward(r.closers) {
		err = errors.Join(err, catch(end))
	}
	r.closers = nil
	return err
}

// reset empties Redis, so that no run pays for another's rooms, and returns a
// key with this role that is confined to the environment.
func (r *rig) reset(role api.Role) string {
	check(r.client.FlushAll(r.ctx).Err())
	return r.newKey(role)
}

func (r *rig) newKey(role api.Role) string {
	var key api.Key
	r.admin("POST", "/v1/keys", api.KeyRequest{Name: "bench", Role: role, Env: "bench"}, &key)
	return key.Key
}

// clientWith returns the Go client, as a studio's backend would use it.
func (r *rig) clientWith(key string) *client.Client {
	return must.Get(client.New(client.Options{URL: "http://" + r.front, Key: key, Env: "bench"}))
}

// admin calls the front end with the admin key.
func (r *rig) admin(method, path string, request, reply any) {
	check(r.call(method, r.front+path, r.adminKey, must.Get(json.Marshal(request)), reply))
}

func (r *rig) call(method, target, key string, body []byte, reply any, headers ...[2]string) error {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(method)
	request.SetRequestURI("http://" + target)
	request.Header.Set("Authorization", "Bearer "+key)
	for _, header := range headers {
		request.Header.Set(header[0], header[1])
	}
	request.SetBody(body)
	if err := cmp.Or(r.ctx.Err(), r.http.DoTimeout(request, response, time.Minute)); err != nil {
		return err
	}
	if response.StatusCode() >= 300 {
		return fmt.Errorf("%s %s: %d %s", method, target, response.StatusCode(), response.Body())
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(response.Body(), reply)
}

// info returns a number from a section of Redis's INFO.
func (r *rig) info(section, field string) float64 {
	info := must.Get(r.client.InfoMap(r.ctx, section).Result())
	return must.Get(strconv.ParseFloat(info[section][field], 64))
}
