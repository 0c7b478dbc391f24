package plain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// account is the user that servers run as. Their shims stay the agent's, out of their reach.
type account struct {
	name string
	syscall.Credential
}

// canWatchOthers reports whether the agent is a root that may start and watch the processes of another
// user. One in a container may lack the right to watch them.
func canWatchOthers() bool {
	var sets [2]unix.CapUserData
	const needed = 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_CHOWN | 1<<unix.CAP_KILL
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && os.Geteuid() == 0 && sets[0].Effective&needed == needed
}

// findAccount returns nil for the agent's own user.
func findAccount(name string) (*account, error) {
	const nobody = 65534
	if name == "" && canWatchOthers() {
		return &account{"nobody", syscall.Credential{Uid: nobody, Gid: nobody}}, nil
	} else if name == "" || name == strconv.Itoa(os.Geteuid()) {
		return nil, nil
	}
	u, err := user.Lookup(name)
	if _, notNumber := strconv.Atoi(name); err != nil && notNumber == nil {
		u, err = user.LookupId(name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run servers as %q; create that user, or name another: %w", name, err)
	}
	if u.Uid == strconv.Itoa(os.Geteuid()) {
		return nil, nil
	}
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("only root can run servers as %q; start the agent as root", name)
	}
	if !canWatchOthers() {
		return nil, fmt.Errorf("to run servers as %q, the agent needs CAP_SYS_PTRACE, CAP_SETUID, CAP_SETGID, CAP_CHOWN and CAP_KILL", name)
	}
	groups, err := u.GroupIds()
	if err != nil {
		return nil, fmt.Errorf("cannot list the groups of %q: %w", name, err)
	}
	var ids []uint32
	for _, text := range append([]string{u.Uid, u.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("user %q: %w", name, err)
		}
		ids = append(ids, uint32(id))
	}
	return &account{name, syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}}, nil
}

// admit lets the user reach its folders and read its rooms.
func (a *account) admit(spec runner.Spec) error {
	err := errors.Join(
		os.Chmod(spec.Dir, 0o711),
		os.Chown(spec.RoomsDir, -1, int(a.Gid)),
		// Each new rooms file gets the folder's group.
		os.Chmod(spec.RoomsDir, 0o750|fs.ModeSetgid),
	)
	if rooms := os.Chown(filepath.Join(spec.RoomsDir, runner.RoomsFile), -1, int(a.Gid)); !errors.Is(rooms, fs.ErrNotExist) {
		err = errors.Join(err, rooms)
	}
	return err
}

// blockedAt returns the highest folder that shuts the user out on the way to one, or "".
func (a *account) blockedAt(dir string) (blocked string) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		var stat unix.Stat_t
		if unix.Stat(dir, &stat) != nil {
			continue
		}
		var enter uint32 = unix.S_IXOTH
		if stat.Uid == a.Uid {
			enter = unix.S_IXUSR
		} else if stat.Gid == a.Gid || slices.Contains(a.Groups, stat.Gid) {
			enter = unix.S_IXGRP
		}
		// An access list may let the user in all the same.
		if _, noList := unix.Getxattr(dir, "system.posix_acl_access", nil); stat.Mode&enter == 0 && noList != nil {
			blocked = dir
		}
	}
	return blocked
}
