//go:build unix

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/redis/go-redis/v9"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/support/wait"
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
	children []*exec.Cmd
	// connections is how many wrk opens.
	connections int
	frozenAt    time.Time

	adminKey string
	// operator calls the front end with the admin key.
	operator *client.Client
	// The addresses of the front end and of the two yardsticks.
	front, ceiling, baseline string
}

func startRig(ctx context.Context, opts options) (*rig, error) {
	if _, err := exec.LookPath("wrk"); err != nil {
		return nil, fmt.Errorf("the benchmark needs wrk: %w", err)
	}
	r, err := startFront(ctx, opts)
	if err != nil {
		return nil, err
	}
	var errs [2]error
	r.ceiling, errs[0] = r.start(os.Args[0], "yardstick", "ceiling", "-")
	r.baseline, errs[1] = r.start(os.Args[0], "yardstick", "baseline", r.redis.Addr)
	if err := errors.Join(errs[:]...); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// startFront starts a rig with no yardsticks, whose front end has these flags.
func startFront(ctx context.Context, opts options, flags ...string) (*rig, error) {
	return startServer(ctx, opts, func(r *rig) (string, error) {
		return r.start(opts.usher, append([]string{"serve", "--data-dir", filepath.Join(r.dir, "serve")}, flags...)...)
	})
}

// startServer starts a Redis, and then what stands in front of it.
func startServer(ctx context.Context, opts options, front func(*rig) (string, error)) (r *rig, err error) {
	r = &rig{options: opts, ctx: ctx, adminKey: rand.Text() + rand.Text(), connections: connections}
	if r.redis, err = redisproc.Start("--appendonly", "no"); err != nil {
		return nil, fmt.Errorf("the benchmark needs redis-server: %w", err)
	}
	r.client = redis.NewClient(&redis.Options{Addr: r.redis.Addr, ReadTimeout: time.Minute})
	if r.dir, err = os.MkdirTemp("", "usher-bench"); err == nil {
		r.front, err = front(r)
	}
	if err == nil {
		r.operator, err = r.clientWith(r.adminKey)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// start runs a server on a free port, and returns its address once it listens.
func (r *rig) start(program string, args ...string) (string, error) {
	port, err := redisproc.FreePort()
	if err != nil {
		return "", err
	}
	address := "127.0.0.1:" + port
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "USHER_LISTEN="+address, "USHER_REDIS="+r.redis.URL(), "USHER_VOLATILE=true", "USHER_ADMIN_KEY="+r.adminKey, "NODE_ENV=production")
	var log strings.Builder
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return "", err
	}
	r.children = append(r.children, cmd)
	err = r.poll(20*time.Millisecond, patience, errors.New("it did not listen"), func() (bool, error) {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil, nil
	})
	if err != nil {
		r.stopLast()
		return "", fmt.Errorf("%s on %s: %w: %s", program, address, err, &log)
	}
	return address, nil
}

// poll asks with pauses until something has happened or failed. When the limit has passed, its error is tooLate.
func (r *rig) poll(pause, limit time.Duration, tooLate error, happened func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(r.ctx, limit, tooLate)
	defer cancel()
	for {
		if done, err := happened(); done || err != nil {
			return err
		} else if !wait.For(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

// stopLast ends the server that was started last, which may have ended already.
func (r *rig) stopLast() {
	last := len(r.children) - 1
	_, _ = r.children[last].Process.Kill(), r.children[last].Wait()
	r.children = r.children[:last]
}

// close has nothing to do about an error.
func (r *rig) close() {
	for len(r.children) > 0 {
		r.stopLast()
	}
	_ = r.client.Close()
	r.redis.Close()
	_ = os.RemoveAll(r.dir)
}

// reset empties Redis, so that no run pays for another's rooms, and returns a
// key with this role that is confined to the environment.
func (r *rig) reset(role api.Role) (string, error) {
	if err := r.client.FlushAll(r.ctx).Err(); err != nil {
		return "", err
	}
	return r.newKey(role)
}

func (r *rig) newKey(role api.Role) (string, error) {
	var key api.Key
	err := r.admin("POST", "/v1/keys", api.KeyRequest{Name: "bench", Role: role, Env: "bench"}, &key)
	return key.Key, err
}

// clientWith returns the Go client, as a studio's backend would use it.
func (r *rig) clientWith(key string) (*client.Client, error) {
	return client.New(client.Options{URL: "http://" + r.front, Key: key, Env: "bench"})
}

// admin calls the front end with the admin key.
func (r *rig) admin(method, path string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return r.call(method, r.front+path, r.adminKey, body, reply)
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
func (r *rig) info(section, field string) (float64, error) {
	info := r.client.InfoMap(r.ctx, section)
	if info.Err() != nil {
		return 0, info.Err()
	}
	return strconv.ParseFloat(info.Item(section, field), 64)
}
