// Package redisproc runs Redis on loopback, for tests and benchmarks: one server, a Cluster, or
// a master and its replicas under Sentinel.
package redisproc

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/usher-rooms/usher/internal/testing/daemon"
)

// Program returns the path of the server: USHER_TEST_REDIS_SERVER, or redis-server on the PATH.
func Program() (string, error) {
	return exec.LookPath(cmp.Or(os.Getenv("USHER_TEST_REDIS_SERVER"), "redis-server"))
}

// Server is a Redis with an append-only file, for which it does not wait.
type Server struct {
	Addr     string
	password string
	args     []string
	dir      string
	running  *daemon.Daemon
}

// Start runs a server with more arguments, and returns once it listens.
func Start(args ...string) (*Server, error) {
	return start(func(s *Server) error {
		s.keepData(args)
		return nil
	})
}

// keepData gives a server that holds data its arguments. Those given come last, and so win.
func (s *Server) keepData(args []string) {
	s.args = append([]string{
		"--bind", "127.0.0.1", "--port", s.port(), "--dir", s.dir, "--save", "", "--appendonly", "yes", "--appendfsync", "no",
		"--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1",
	}, args...)
	s.password = valueOf("--requirepass", args)
}

func valueOf(name string, args []string) (value string) {
	for i := 0; i+1 < len(args); i++ {
		if args[i] == name {
			value = args[i+1]
		}
	}
	return value
}

// start finds a server a folder and a port, lets prepare set its arguments, and runs it.
func start(prepare func(*Server) error) (*Server, error) {
	dir, err := os.MkdirTemp("", "usher-redis")
	if err != nil {
		return nil, err
	}
	// Another process can take the port between the look and the start.
	for range 3 {
		var port string
		if port, err = FreePort(); err != nil {
			break
		}
		s := &Server{Addr: "127.0.0.1:" + port, dir: dir}
		if err = prepare(s); err != nil {
			break
		}
		if err = s.Resume(); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, os.RemoveAll(dir))
}

// URL returns the server's address as usher takes it.
func (s *Server) URL() string { return "redis://" + s.Addr }

func (s *Server) port() string { return strings.TrimPrefix(s.Addr, "127.0.0.1:") }

// Do sends one command on a connection of its own. It gives up on a frozen server after 2 s.
func (s *Server) Do(args ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{
		Addr: s.Addr, Password: s.password, Protocol: 2, DisableIdentity: true, MaxRetries: -1, DialerRetries: 1, ReadTimeout: 2 * time.Second,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	defer func() { _ = client.Close() }() // the command has its answer
	return client.Do(context.Background(), args...)
}

// Says reports whether the answer to a command is a text that holds part.
func (s *Server) Says(part string, command ...any) bool {
	text, _ := s.Do(command...).Text()
	return strings.Contains(text, part)
}

// Replicas returns how many replicas the server feeds.
func (s *Server) Replicas() int {
	text, _ := s.Do("info", "replication").Text()
	return strings.Count(text, "state=online")
}

func await(what string, happened func() bool) error {
	for deadline := time.Now().Add(60 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("waited in vain for " + what)
		}
	}
	return nil
}

// awaitReplicas returns once so many replicas confirm what the server writes, which can be up to
// a second after it calls them online.
func (s *Server) awaitReplicas(count int) error {
	return await("the replicas of "+s.Addr, func() bool {
		text, _ := s.Do("info", "replication").Text()
		return strings.Count(text, "state=online")-strings.Count(text, "state=online,offset=0,") >= count
	})
}

// Process returns the running server.
func (s *Server) Process() *os.Process { return s.running.Process }

// Resume starts a server that was killed again, on its port and with what it had saved.
func (s *Server) Resume() error {
	program, err := Program()
	if err == nil {
		s.running, err = daemon.Start(context.Background(), exec.Command(program, s.args...), "tcp", s.Addr)
	}
	return err
}

// Kill ends the server without warning.
func (s *Server) Kill() { s.running.Kill() }

// Close kills the server and removes its files.
func (s *Server) Close() {
	s.Kill()
	_ = os.RemoveAll(s.dir) // a temporary folder
}
