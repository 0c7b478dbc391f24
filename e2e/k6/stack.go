package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
)

// stack is an usher on loopback, with a Redis of its own.
type stack struct {
	url, key string
	dir      string
	redis    *redisproc.Server
	stop     func()
}

func startStack(usher string) (*stack, error) {
	redis, err := redisproc.Start()
	if err != nil {
		return nil, err
	}
	s := &stack{key: rand.Text(), redis: redis, stop: func() {}}
	if s.dir, err = os.MkdirTemp("", "usher-k6"); err == nil {
		err = s.serve(usher)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// serve returns once usher listens.
func (s *stack) serve(usher string) error {
	port, err := redisproc.FreePort()
	if err != nil {
		return err
	}
	address := "127.0.0.1:" + port
	s.url = "http://" + address

	var log strings.Builder
	cmd := exec.Command(usher, "serve", "--listen", address, "--redis", s.redis.URL(), "--data-dir", s.dir)
	cmd.Env, cmd.Stderr = []string{"USHER_ADMIN_KEY=" + s.key}, &log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log has the cause
		close(exited)
	}()
	s.stop = func() {
		_ = cmd.Process.Kill()
		<-exited
	}

	defer time.AfterFunc(time.Minute, s.stop).Stop()
	for {
		select {
		case <-exited:
			return fmt.Errorf("usher did not start: %s", log.String())
		case <-time.After(20 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
	}
}

// env points the suites at it.
func (s *stack) env() []string { return []string{"USHER_URL=" + s.url, "USHER_KEY=" + s.key} }

func (s *stack) close() {
	s.stop()
	s.redis.Close()
	os.RemoveAll(s.dir)
}
