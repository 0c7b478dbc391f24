package engineproc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

func lock(path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = file.Close() }, nil // nothing was written
}

// ownFolder refuses another user's folder, since podman would run what its settings name.
func ownFolder(path string) error {
	var info syscall.Stat_t
	if err := syscall.Lstat(path, &info); err != nil || int(info.Uid) == os.Geteuid() {
		return err
	}
	return fmt.Errorf("%s is another user's; remove it", path)
}
