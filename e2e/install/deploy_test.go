//go:build linux

package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestImageServesAsAPlainUserAndKeepsItsData(t *testing.T) {
	need(t, "make", "tar")
	host := testenv.Engine(t)
	podman, source := "podman --url "+host, clone(t)
	shell(t, source, "make image VERSION=1.2.3 ENGINE='"+podman+"'")
	expect(t, shell(t, source, podman+" run --rm localhost/usher version"), "usher 1.2.3 go")

	const key = "the-admin-key-of-this-test"
	port := testenv.EngineAt(t, host).LowPort
	run := func() {
		shell(t, source, fmt.Sprintf("%s run -d --name front -p 127.0.0.1:%d:8470 -v data:/data -e USHER_ADMIN_KEY=%s localhost/usher", podman, port, key))
		testenv.Eventually(t, "the health check to pass", func() bool {
			_, err := try(source, podman+" healthcheck run front")
			return err == nil
		})
	}
	run()
	serves(t, fmt.Sprint("http://127.0.0.1:", port), key)
	expect(t, shell(t, source, "grep Uid /proc/$("+podman+" inspect --format '{{.State.Pid}}' front)/status"), "65532\t65532")
	shell(t, source, podman+" stop front; "+podman+" rm front")
	run()
	expect(t, shell(t, source, podman+" exec -e USHER_KEY="+key+" front usher fleets"), "arena")

	shell(t, source, podman+" run -d --name elsewhere -e USHER_LISTEN=:1234 localhost/usher")
	if said, err := try(source, podman+" healthcheck run elsewhere"); err == nil {
		t.Errorf("the health check passes with nothing on its port: %s", said)
	}
}

func TestComposeTakesTheFileAndAsksForAKey(t *testing.T) {
	compose := cmp.Or(os.Getenv("USHER_TEST_COMPOSE"), "docker-compose")
	need(t, compose)
	command := compose + " --env-file /dev/null -f deploy/compose.yaml config"
	expect(t, shell(t, "../..", command, "USHER_ADMIN_KEY=chosen"), "USHER_ADMIN_KEY: chosen", "host_ip: 127.0.0.1")
	if said, err := try("../..", command, "USHER_ADMIN_KEY="); err == nil || !strings.Contains(said, "long random text") {
		t.Errorf("with no key: %v\n%s", err, said)
	}
}

func TestSystemdFindsNoFaultInTheUnits(t *testing.T) {
	need(t, "systemd-analyze", "systemd-sysusers")
	dir := t.TempDir()
	for _, name := range []string{"usher.service", "usher-agent.service"} {
		unit, err := os.ReadFile("../../deploy/systemd/" + name)
		must.Do(t, err)
		// It looks for the program, which is not installed here.
		must.Do(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(unit), "/usr/local/bin/usher", "/bin/true", 1)), 0o644))
	}
	// It only warns of a setting that it does not know. Its warning of KillMode=process is no fault here.
	for line := range strings.Lines(shell(t, dir, "systemd-analyze verify --man=no ./usher.service ./usher-agent.service")) {
		if strings.Contains(line, "usher") && !strings.Contains(line, "KillMode") {
			t.Error(line)
		}
	}
	expect(t, shell(t, dir, "systemd-sysusers --dry-run --root . - <$USERS", "USERS="+first(filepath.Abs("../../deploy/systemd/usher.conf"))), "usher-game")
}

func first(text string, _ error) string { return text }
