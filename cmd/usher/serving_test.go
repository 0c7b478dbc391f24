//go:build unix

package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

const (
	adminKey = "the-admin-key-of-the-test"
	arena    = "/v1/envs/dev/fleets/arena"
)

// serving is a running `usher serve`.
type serving struct {
	*testing.T
	cmd           *exec.Cmd
	url, key, log string
}

func serve(t *testing.T, args ...string) *serving {
	t.Helper()
	return startServing(t, usher(append([]string{"serve"}, args...)...))
}

func startServing(t *testing.T, cmd *exec.Cmd) *serving {
	t.Helper()
	s := &serving{T: t, cmd: cmd, key: adminKey, log: filepath.Join(t.TempDir(), "output")}
	output, _ := os.Create(s.log)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	s.url = s.await(`"url":"(http://[\d.:]+)"`)
	return s
}

func (s *serving) output() string {
	text, _ := os.ReadFile(s.log)
	return string(text)
}

// await returns the pattern's first group, once the output has it.
func (s *serving) await(pattern string) string {
	s.Helper()
	var found []string
	defer func() {
		if found == nil {
			s.Log(s.output())
		}
	}()
	testenv.Eventually(s, pattern, func() bool {
		found = regexp.MustCompile(pattern).FindStringSubmatch(s.output())
		return found != nil
	})
	return found[1]
}

func (s *serving) stop() {
	s.cmd.Process.Signal(syscall.SIGTERM)
	s.cmd.Wait()
}

func (s *serving) ask(line, body string) (status int, reply string) {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.key)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (s *serving) expect(line, body string, want int, parts ...string) {
	s.Helper()
	if status, reply := s.ask(line, body); status != want || !hasAll(reply, parts) {
		s.Fatalf("%s: got %d %s, want %d with %q", line, status, reply, want, parts)
	}
}

func (s *serving) expectSoon(line, body string, want int, parts ...string) {
	s.Helper()
	testenv.Eventually(s, line+" to change", func() bool {
		status, reply := s.ask(line, body)
		return status == want && hasAll(reply, parts)
	})
}

func hasAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// refusesToServe checks that a start fails, and what it says.
func refusesToServe(t *testing.T, args []string, parts ...string) {
	t.Helper()
	cmd := usher(append([]string{"serve"}, args...)...)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	patience, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	context.AfterFunc(patience, func() { cmd.Process.Kill() })
	if cmd.Wait(); cmd.ProcessState.ExitCode() < 1 || !hasAll(output.String(), parts) {
		t.Fatalf("usher serve %q: exit %d, want a refusal with %q:\n%s", args, cmd.ProcessState.ExitCode(), parts, &output)
	}
}
