package plain

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
)

// prepare makes the process's folders, and lets its user in.
func (r *Runtime) prepare(spec runner.Spec, order *shim.Order) error {
	// The first clears what an attempt left that the agent did not live through.
	if err := errors.Join(clearFolder(spec.Dir), os.MkdirAll(spec.Dir, 0o700)); err != nil {
		return err
	}
	if spec.SeedDir != "" {
		if err := os.Rename(spec.SeedDir, order.WorkDir); err != nil {
			return err
		}
	}
	for _, dir := range []string{order.WorkDir, order.TempDir, filepath.Join(order.Dir, scratchFolder)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	// A persisted path lies whole in the working folder, and the build does not show through it.
	for _, path := range spec.Persist {
		if err := copyMissing(spec, path); err != nil {
			return err
		}
		_ = unix.Lsetxattr(filepath.Join(order.WorkDir, path), "user.overlay.opaque", []byte("y"), 0) // where this fails, so does an overlay
	}
	err := errors.Join(r.giveAway(order.WorkDir), r.giveAway(order.TempDir), r.giveBuildAway(spec.BuildDir))
	if order.Hidden = r.hidden; r.user != nil {
		order.User, err = &r.user.Credential, errors.Join(err, r.user.admit(spec))
	}
	return err
}

func (r *Runtime) owner() (uid, gid int) {
	if r.user == nil {
		return os.Geteuid(), os.Getegid()
	}
	return int(r.user.Uid), int(r.user.Gid)
}

// giveAway makes a folder the servers' user's, the top last.
func (r *Runtime) giveAway(dir string) error {
	uid, gid := r.owner()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return os.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Lchown(dir, uid, gid)
}

// giveBuildAway lets a server change any file of its build. It reaches them only through its own folder.
func (r *Runtime) giveBuildAway(dir string) error {
	if dir == "" {
		return nil
	}
	info, err := os.Stat(dir)
	if uid, _ := r.owner(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) == uid {
		return err
	}
	return r.giveAway(dir)
}

// copyMissing copies what the working folder lacks of a path in the build, but for what was restored.
func copyMissing(spec runner.Spec, top string) error {
	if _, err := os.Lstat(filepath.Join(spec.BuildDir, top)); spec.BuildDir == "" || err != nil {
		return nil //nolint:nilerr // the build has no such path
	}
	return fs.WalkDir(os.DirFS(spec.BuildDir), top, func(name string, entry fs.DirEntry, err error) error {
		to := filepath.Join(workDir(spec), name)
		switch _, missing := os.Lstat(to); {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(spec.Restored, name):
			return fs.SkipDir
		case missing == nil:
			return nil
		case entry.IsDir():
			return os.MkdirAll(to, 0o755)
		}
		return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), copyFile(filepath.Join(spec.BuildDir, name), to))
	})
}

func copyFile(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode())
	if err != nil {
		return err
	}
	// Where the file system can, this shares the blocks.
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// Files follows no link out of the working folder, since the agent may read more than the server could.
func (p *process) Files(_ context.Context, path string, each func(*tar.Header, io.Reader) error) error {
	root, err := os.OpenRoot(workDir(p.spec))
	if err != nil {
		return err
	}
	defer root.Close()
	return runner.Walk(root, path, each)
}

func clearFolder(dir string) (err error) {
	for _, name := range []string{workFolder, tempFolder, scratchFolder, shim.StopPipe, shim.InputPipe, recordFile, shim.ExitFile} {
		err = errors.Join(err, removeAll(filepath.Join(dir, name)))
	}
	return err
}

// removeAll also takes the folders that a server, or an overlay, has shut to their owner.
func removeAll(top string) error {
	if os.RemoveAll(top) == nil {
		return nil
	}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal says what is left
		}
		return nil
	})
	return os.RemoveAll(top)
}
