package buildcache

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush keeps a power cut from leaving empty files under a build's name.
// One call for the file system is far quicker than one for each of many files.
func flush(dir string) error {
	opened, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(opened.Fd())))
}
