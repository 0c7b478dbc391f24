//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestDataAndAdminKeyOutlastARestartWithNoFlags(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	first := serve(t)
	first.key = first.await(`Admin key: (\S+)\n`)
	first.expect("PATCH "+arena, `{"hold_ms":12345}`, 200)
	first.stop()

	second := serve(t)
	second.key = first.key
	second.expect("GET "+arena, "", 200, `"hold_ms":12345`)
	file := second.await(`The admin key is in (\S+)\n`)
	text, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || !strings.HasPrefix(file, state) || string(text) != first.key+"\n" {
		t.Errorf("%s has %q (%v, %v)", file, text, info, err)
	}
	if strings.Contains(second.output(), first.key) {
		t.Error("the key is in the log of a later start")
	}
}

func TestKeptKeyOfAnOpenPortIsNotLogged(t *testing.T) {
	dir := t.TempDir()
	cmd := usher("serve", "--data-dir", dir, "--listen", ":0")
	inOwnNamespaces(t, cmd, "--net", "true")
	output := filepath.Join(t.TempDir(), "output")
	s := &serving{T: t, cmd: cmd, log: output}
	cmd.Stdout, _ = os.Create(output)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	s.await(`(free-rooms)`)
	if key, err := os.ReadFile(dir + "/admin-key"); err != nil || strings.Contains(s.output(), strings.TrimSpace(string(key))) {
		t.Errorf("%v: %s", err, s.output())
	}
}

func TestVolatileKeepsNothing(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	serve(t, "--volatile", "--admin-key", adminKey).expect("PATCH "+arena, `{"hold_ms":12345}`, 200)
	if left, _ := os.ReadDir(state); len(left) > 0 {
		t.Errorf("the state folder has %v", left)
	}
	refusesToServe(t, []string{"--volatile", "--data-dir", state}, "--volatile", "--data-dir")
}

func TestFolderWhoseJournalWasDeletedIsRefused(t *testing.T) {
	for _, deleted := range []string{"store/journal", "store"} {
		dir := t.TempDir()
		args := []string{"--data-dir", dir, "--admin-key", adminKey}
		serve(t, args...).stop()
		os.RemoveAll(filepath.Join(dir, deleted))
		for range 2 {
			refusesToServe(t, args, "is missing", "to start afresh")
		}
		os.RemoveAll(filepath.Join(dir, "store"))
		os.Remove(filepath.Join(dir, "store.used"))
		serve(t, args...).expect("GET /readyz", "", 200)
	}
}

func TestShortAdminKeyAndBlankVariablesAreRefused(t *testing.T) {
	refusesToServe(t, []string{"--admin-key", "fifteen-bytes-x"}, "--admin-key", "16 bytes")
	for _, name := range []string{"USHER_REDIS", "USHER_DATA_DIR", "USHER_ADMIN_KEY", "USHER_KEYS_FILE", "USHER_TLS_CERT"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "")
			refusesToServe(t, nil, name, "empty")
		})
	}
}

// inOwnNamespaces has a command run after a shell line, in namespaces that only they see.
func inOwnNamespaces(t *testing.T, cmd *exec.Cmd, kind, prepare string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("namespaces are Linux's")
	}
	args := []string{"unshare", kind}
	if os.Getuid() != 0 {
		args = append(args, "--map-root-user")
	}
	probe := exec.Command(args[0], append(args[1:], "sh", "-ec", prepare)...)
	if err := probe.Run(); err != nil {
		testenv.Missing(t, "unshare "+kind, err)
	}
	cmd.Path, cmd.Args = probe.Path, append(append(args, "sh", "-ec", prepare+`; exec "$@"`, "sh"), cmd.Args...)
}

func TestFullDiskIsNamedWithItsFolder(t *testing.T) {
	dir := t.TempDir()
	cmd := usher("serve", "--data-dir", dir, "--admin-key", adminKey)
	inOwnNamespaces(t, cmd, "--mount", "mount -t tmpfs -o size=256k none "+dir)
	s := startServing(t, cmd)
	for i := range 1000 {
		status, reply := s.ask("POST /v1/keys", fmt.Sprintf(`{"name":"key-%d","role":"viewer"}`, i))
		if status == 201 {
			s.ask("POST "+arena+"/heartbeat", fmt.Sprintf(`{"instance":"pod","rooms":[{"name":"m%d","capacity":1},{"name":"m%[1]d","phase":"ended","result":%q}]}`, i, strings.Repeat("x", 9000)))
			continue
		}
		if status != 503 || !hasAll(reply, []string{"disk", dir, "no space"}) || strings.Contains(reply, "Redis") {
			t.Fatalf("got %d %s", status, reply)
		}
		return
	}
	t.Fatal("the disk never filled")
}
