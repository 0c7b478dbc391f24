package shim

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// CanConfine reports whether the kernel has enough of Landlock.
func CanConfine() bool {
	version, err := kernel.LandlockGetABIVersion()
	return err == nil && version >= 2
}

// confine keeps the server from the hidden paths, and from the memory and variables of all but its own children.
// Landlock can only allow, so the server gets all that lies beside the way to those paths.
func confine(order Order) error {
	var hidden []string
	for _, path := range order.Hidden {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			hidden = append(hidden, resolved)
		}
	}
	dirs, files := beside("/", hidden)
	config := landlock.V6.BestEffort()
	config.HandledAccessNet = 0
	return config.Restrict(
		landlock.RWDirs(append(dirs, order.WorkDir, order.TempDir)...).WithRefer().WithIoctlDev().IgnoreIfMissing(),
		landlock.RWFiles(files...).IgnoreIfMissing(),
		landlock.RODirs(order.RoomsDir).IgnoreIfMissing(),
		landlock.PathAccess(kernel.AccessFSReadDir, "/"),
	)
}

// beside returns the largest parts of a folder that hold no hidden path.
func beside(dir string, hidden []string) (dirs, files []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed stays shut
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil, info.Mode()&fs.ModeSymlink != 0, slices.Contains(hidden, path):
		case slices.ContainsFunc(hidden, func(h string) bool { return strings.HasPrefix(h, path+"/") }):
			moreDirs, moreFiles := beside(path, hidden)
			dirs, files = append(dirs, moreDirs...), append(files, moreFiles...)
		case info.IsDir():
			dirs = append(dirs, path)
		default:
			files = append(files, path)
		}
	}
	return dirs, files
}

// dropRights leaves the server no capability, also where it stays root.
func dropRights(user *syscall.Credential) (err error) {
	const noRoot, noRootLocked = 1 << 0, 1 << 1
	if user != nil {
		groups := make([]int, len(user.Groups))
		for i, group := range user.Groups {
			groups[i] = int(group)
		}
		err = errors.Join(syscall.Setgroups(groups), syscall.Setgid(int(user.Gid)), syscall.Setuid(int(user.Uid)))
	} else if os.Geteuid() == 0 {
		_ = unix.Prctl(unix.PR_SET_SECUREBITS, noRoot|noRootLocked, 0, 0, 0) // a root that may not has little to lose
	}
	// A change of user forgets the signal that the shim's death sends.
	return errors.Join(err, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0),
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0))
}
