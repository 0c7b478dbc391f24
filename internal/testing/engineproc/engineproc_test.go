package engineproc

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// traces lists what the machine holds of an engine.
func traces(e *Engine, pid string) (found []string) {
	rules, _ := exec.Command("iptables-save").Output()
	mounts, _ := os.ReadFile("/proc/self/mounts")
	args, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	_, noBridge := net.InterfaceByName(e.network())
	_, noFiles := os.Stat(e.dir)
	for what, there := range map[string]bool{
		"rules": strings.Contains(string(rules), e.subnet()), "mounts": strings.Contains(string(mounts), e.dir+"/"),
		"process": len(args) > 0, "bridge": noBridge == nil, "files": noFiles == nil,
	} {
		if there {
			found = append(found, what)
		}
	}
	return found
}

func TestEnginesRunSideBySideAndLeaveNothing(t *testing.T) {
	if err := Available(); err != nil {
		t.Skipf("skipped, because no engine can run: %v", err)
	}
	pids := map[*Engine]string{}
	for range 2 {
		e, err := Start()
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		image, err := e.BaseImage()
		if err != nil {
			t.Fatal(err)
		}
		publish := fmt.Sprintf("127.0.0.1:%d:80", e.LowPort)
		if err := run(e.podman("run", "-di", "--name", "c", "-p", publish, image, "/bin/sh", "-c", "read line")); err != nil {
			t.Fatal(err)
		}
		pid, _ := e.podman("inspect", "--format", "{{.State.Pid}}", "c").Output()
		pids[e] = strings.TrimSpace(string(pid))
	}
	for e, pid := range pids {
		if found := traces(e, pid); len(found) != 5 {
			t.Errorf("a running engine has only %v", found)
		}
		// The slot stays claimed, or another package's engine could take it before the look.
		e.Kill()
		if err := e.clear(); err != nil {
			t.Error(err)
		}
		if found := traces(e, pid); len(found) > 0 {
			t.Errorf("left behind: %v", found)
		}
	}
}
