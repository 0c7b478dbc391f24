package clusterproc

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// machine is a set of namespaces, whose first process does nothing.
type machine struct {
	dir  string
	init *exec.Cmd
}

func newMachine(dir string) (*machine, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	m := &machine{dir: dir, init: exec.Command("catatonit", "-P")}
	m.init.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL,
	}
	if err := m.init.Start(); err != nil {
		return nil, err
	}
	// Kubernetes and its plugins write to fixed places.
	return m, m.shell(`mount --make-rprivate /; mount -t proc proc /proc
		for dir in /run /var/log /var/lib; do mount -t tmpfs tmpfs $dir; done
		mount --make-rshared /; ip link set lo up`)
}

func (m *machine) pid() string { return strconv.Itoa(m.init.Process.Pid) }

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) command(program string, args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", m.pid(), "--net", "--mount", "--pid", "--wdns=" + m.dir, program}, args...)...)
}

func (m *machine) shell(script string, args ...string) error {
	_, err := output(m.command("sh", append([]string{"-ec", script, "sh"}, args...)...))
	return err
}

// start runs a server for as long as the machine lives.
func (m *machine) start(name string, args ...string) error {
	return m.shell(`log=$1; shift; "$@" >"$log" 2>&1 </dev/null &`, append([]string{name + ".log", Program(name)}, args...)...)
}

func (m *machine) write(files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(m.path(name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// kill is a power cut. It does nothing for nil, or a second time.
func (m *machine) kill() {
	if m == nil {
		return
	}
	_, _ = m.init.Process.Kill(), m.init.Wait() // it ends by being killed
	// Only the control groups of its containers outlast it.
	containers, _ := os.ReadDir(m.path("state/io.containerd.runtime.v2.task/k8s.io"))
	for _, container := range containers {
		for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/*"} {
			groups, _ := filepath.Glob(filepath.Join(root, "k8s.io", container.Name()))
			for _, group := range groups {
				_ = os.Remove(group) // an empty one costs little
			}
		}
	}
}

func run(program string, args ...string) error {
	_, err := output(exec.Command(program, args...))
	return err
}

// output runs a command to its end, and puts what it complained of into its error.
func output(cmd *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	said, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%v: %w: %s", cmd.Args, err, &complaints)
	}
	return string(said), err
}
