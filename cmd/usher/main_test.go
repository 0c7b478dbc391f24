//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// The tests run their own binary again as usher.
func TestMain(m *testing.M) {
	if os.Getenv("BE_USHER") != "" {
		main()
	}
	state, _ := os.MkdirTemp("", "usher-state")
	os.Setenv("XDG_STATE_HOME", state)
	code := m.Run()
	os.RemoveAll(state)
	os.Exit(code)
}

func usher(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "BE_USHER=1", "USHER_LISTEN=127.0.0.1:0")
	return cmd
}

// firstRun starts usher with no flags, and returns its lines that a shell can run.
func firstRun(t *testing.T) (cmd *exec.Cmd, export string, curls []string) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	cmd = usher("serve")
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Process.Kill(); cmd.Wait() })
	for lines := bufio.NewScanner(out); len(curls) < 2 && lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "curl") {
			curls = append(curls, line)
		} else if strings.HasPrefix(line, "export") {
			export = line
		}
	}
	return cmd, export, curls
}

var address = regexp.MustCompile(`127\.0\.0\.1:\d+`)

func TestCurlLinesOfTheFirstRunFindARoom(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		testenv.Missing(t, "curl", err)
	}
	_, _, curls := firstRun(t)
	script := strings.Join(curls, "\n")
	if out, err := exec.Command("sh", "-ec", script).Output(); err != nil || !strings.Contains(string(out), `"id":"arena/match-1"`) {
		t.Errorf("%s gave %s, %v", script, out, err)
	}
}

func TestShutdownAnswersTheRequestUnderWay(t *testing.T) {
	cmd, export, curls := firstRun(t)
	conn, err := net.Dial("tcp", address.FindString(curls[0]))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const body = `{"instance":"pod"}`
	fmt.Fprintf(conn, "POST /v1/envs/dev/fleets/arena/heartbeat HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n",
		strings.TrimPrefix(export, "export USHER_KEY="), len(body))
	replies := bufio.NewReader(conn)
	replies.ReadString('\n')
	cmd.Process.Signal(syscall.SIGTERM)
	testenv.Eventually(t, "the listener to close", func() bool {
		other, err := net.Dial("tcp", conn.RemoteAddr().String())
		return err != nil || other.Close() != nil
	})
	fmt.Fprint(conn, body)
	if reply, _ := io.ReadAll(replies); !strings.Contains(string(reply), "next_beat_ms") {
		t.Fatalf("got %q", reply)
	}
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestFlagWinsOverItsVariable(t *testing.T) {
	for want, args := range map[string][]string{"from-variable": {"serve"}, "from-flag": {"serve", "--keys-file", "from-flag"}} {
		cmd := usher(args...)
		cmd.Env = append(cmd.Env, "USHER_KEYS_FILE=from-variable")
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
			t.Errorf("%v: exit %d, %s", args, cmd.ProcessState.ExitCode(), out)
		}
	}
}
