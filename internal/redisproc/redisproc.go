// Package redisproc runs a Redis server of its own on loopback, for tests and benchmarks.
package redisproc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// Program returns the path of the server: USHER_TEST_REDIS_SERVER, or redis-server on the PATH.
func Program() (string, error) {
	return exec.LookPath(cmp.Or(os.Getenv("USHER_TEST_REDIS_SERVER"), "redis-server"))
}

// Server is a Redis that saves only when asked to.
type Server struct {
	Addr string
	args []string
	dir  string
	cmd  *exec.Cmd
	done chan struct{}
}

// FreePort returns a loopback port that nothing listens on just now.
func FreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// Start runs a server with more arguments, and returns once it listens.
func Start(args ...string) (*Server, error) {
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
		s.args = append([]string{"--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", "", "--appendonly", "no"}, args...)
		if err = s.Resume(); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, os.RemoveAll(dir))
}

// URL returns the server's address as usher takes it.
func (s *Server) URL() string { return "redis://" + s.Addr }

// Process returns the running server.
func (s *Server) Process() *os.Process { return s.cmd.Process }

// Resume starts a server that was killed again, on its port and with what it had saved.
func (s *Server) Resume() error {
	program, err := Program()
	if err != nil {
		return err
	}
	cmd, done := exec.Command(program, s.args...), make(chan struct{})
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd, s.done = cmd, done
	go func() {
		_ = cmd.Wait() // it ends by being killed
		close(done)
	}()
	for deadline := time.After(20 * time.Second); ; {
		select {
		case <-done:
			return fmt.Errorf("%s %v ended at once", program, s.args)
		case <-deadline:
			s.Kill()
			return fmt.Errorf("%s did not listen on %s", program, s.Addr)
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", s.Addr); err == nil {
			return conn.Close()
		}
	}
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.done
}

// Close kills the server and removes its files.
func (s *Server) Close() {
	s.Kill()
	_ = os.RemoveAll(s.dir) // a temporary folder
}
