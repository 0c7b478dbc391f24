package shim

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

func TestOrderThatEndsWhereAReadDoesIsLaunched(t *testing.T) {
	null := must.Get(os.OpenFile(os.DevNull, os.O_RDWR, 0))
	defer null.Close()
	for _, size := range []int{511, 512, 513, 1536} {
		order := Order{WorkDir: "/", Program: "/bin/sh", Args: []string{"sh", "-c", "exit 0"}, Env: []string{"PAD="}}
		order.Env[0] += strings.Repeat("x", size-len(must.Get(json.Marshal(order))))
		pid, answer := startLauncher(order, null, null)
		var status unix.WaitStatus
		if must.Get(unix.Wait4(pid, &status, 0, nil)); answer.Error != "" || status.ExitStatus() != 0 {
			t.Errorf("%d bytes: %+v, exit %d", size, answer, status.ExitStatus())
		}
	}
}
