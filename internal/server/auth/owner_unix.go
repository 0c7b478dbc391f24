//go:build unix

package auth

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner keeps root from taking a keys file away from the user whom usher runs as.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid)) // only root may give a file away
	}
}
