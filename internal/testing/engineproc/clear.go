package engineproc

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// clear removes all that an engine in this slot made.
func (e *Engine) clear() error {
	if _, err := os.Lstat(e.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := ownFolder(e.dir); err != nil {
		return err
	}
	var failed error
	if _, err := os.Stat(e.path("root")); err == nil {
		failed = run(e.podman("rm", "--all", "--force", "--time", "0"))
	}
	e.awaitHelpers()
	if _, err := net.InterfaceByName(e.network()); err == nil {
		failed = errors.Join(failed, run(exec.Command("ip", "link", "delete", e.network())))
	}
	return errors.Join(failed, e.clearFirewall(), e.unmount(), os.RemoveAll(e.dir))
}

// awaitHelpers waits for the processes that tidy after a container, which would make the folder again.
func (e *Engine) awaitHelpers() {
	helping := func(process os.DirEntry) bool {
		args, _ := os.ReadFile("/proc/" + process.Name() + "/cmdline") // it may have ended
		return strings.Contains(string(args), "\x00--root\x00"+e.path("root")+"\x00")
	}
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if all, err := os.ReadDir("/proc"); err != nil || !slices.ContainsFunc(all, helping) {
			return
		}
	}
}

func (e *Engine) unmount() error {
	mounts, err := os.ReadFile("/proc/self/mounts")
	for _, line := range slices.Backward(strings.Split(string(mounts), "\n")) {
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasPrefix(fields[1], e.dir+"/") {
			err = errors.Join(err, run(exec.Command("umount", "--lazy", fields[1])))
		}
	}
	return err
}

// networkChain matches the chains that netavark makes for one network.
var networkChain = regexp.MustCompile(`NETAVARK-(DN-)?[0-9A-F]{8,}`)

// clearFirewall removes this network's rules, and netavark's shared chains if no network needs them.
func (e *Engine) clearFirewall() error {
	lock := flock.New(firewallLock)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	saved, err := exec.Command("iptables-save").Output()
	if err != nil {
		return fmt.Errorf("iptables-save: %w", err)
	}
	lines := strings.Split(string(saved), "\n")
	marks := []string{" " + e.subnet()}
	for _, line := range lines {
		if strings.Contains(line, marks[0]) {
			marks = append(marks, networkChain.FindAllString(line, -1)...)
		}
	}
	ours := func(line string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) })
	}
	if !slices.ContainsFunc(lines, func(line string) bool { return networkChain.MatchString(line) && !ours(line) }) {
		marks = append(marks, "NETAVARK")
	}
	var script, chains []string
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line, "*"):
			script = append(script, line)
		case line == "COMMIT":
			script, chains = append(append(script, chains...), line), nil
		case strings.HasPrefix(line, ":") && ours(line):
			chains = append(chains, "-X "+strings.Fields(line[1:])[0])
		case strings.HasPrefix(line, "-A") && ours(line):
			script = append(script, "-D"+line[2:])
		}
	}
	restore := exec.Command("iptables-restore", "--noflush")
	restore.Stdin = strings.NewReader(strings.Join(script, "\n") + "\n")
	return run(restore)
}
