package engineproc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// ownFolder refuses another user's folder, since podman would run what its settings name.
func ownFolder(path string) error {
	var info syscall.Stat_t
	if err := syscall.Lstat(path, &info); err != nil || int(info.Uid) == os.Geteuid() {
		return err
	}
	return fmt.Errorf("%s is another user's; remove it", path)
}
