package shim

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// mountFolders sets up the launcher's own mount namespace.
func mountFolders(order Order) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
	}
	if order.Build != "" {
		if err := overlay(order); err != nil {
			return fmt.Errorf("laying its folder over the build: %w", err)
		}
	}
	if order.Blocked != "" {
		if err := reveal(order.Blocked, order.Dir, order.RoomsDir); err != nil {
			return fmt.Errorf("opening a way through %s: %w", order.Blocked, err)
		}
	}
	return nil
}

// handles returns names for some folders that outlast a mount above them, and hold no comma or colon.
func handles(dirs ...string) (names []string, err error) {
	for _, dir := range dirs {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		names = append(names, "/proc/self/fd/"+strconv.Itoa(fd))
	}
	return names, nil
}

// overlay costs the same for a build of any size. A file is copied when the server first writes to it.
func overlay(order Order) error {
	dirs, err := handles(order.Build, order.WorkDir, order.Scratch)
	if err != nil {
		return err
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", dirs[0], dirs[1], dirs[2])
	if order.Volatile {
		options += ",volatile" // or its end would wait for the whole file system to be written
	}
	return unix.Mount("usher", order.WorkDir, "overlay", 0, options)
}

// reveal puts an empty folder in the place of one that the server could not have entered, and its own folders back.
func reveal(blocked string, own ...string) error {
	sources, err := handles(own...)
	if err == nil {
		err = unix.Mount("usher", blocked, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755,size=64k")
	}
	defer unix.Umask(unix.Umask(0o022))
	for i := 0; i < len(own) && err == nil; i++ {
		if err = os.MkdirAll(own[i], 0o755); err == nil {
			err = unix.Mount(sources[i], own[i], "", unix.MS_BIND|unix.MS_REC, "")
		}
	}
	return err
}
