package archive

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/usher-rooms/usher/internal/agent/program"
)

// Every user can read what is unpacked, since a server may run as another. No other bit of a mode is kept.
const (
	plainMode      = 0o644
	executableMode = 0o755
)

// Unpack reads r to its end, into an empty folder. After an error, the caller removes the folder.
func Unpack(r io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	t, err := walk(r, func(e entry, content io.Reader) error {
		if !e.isFile() {
			return nil
		}
		return unpackFile(root, e, content)
	})
	if err != nil {
		return err
	}
	for name, kind := range t.kinds {
		if kind != tar.TypeDir {
			continue
		}
		if err := errors.Join(root.MkdirAll(name, executableMode), root.Chmod(name, executableMode)); err != nil {
			return err
		}
	}
	// Links come last, when all are known to stay inside.
	for name, target := range t.links {
		if err := root.Symlink(target, name); err != nil {
			return err
		}
	}
	return nil
}

func unpackFile(root *os.Root, e entry, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(e.path), executableMode); err != nil {
		return err
	}
	// A later entry replaces an earlier one, and leaves that one's hard links as they are.
	if err := root.Remove(e.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if e.kind == tar.TypeLink {
		return root.Link(e.target, e.path)
	}
	file, err := root.OpenFile(e.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, plainMode)
	if err != nil {
		return err
	}
	// An archive from Windows has no executable bits.
	buffered := buffer(content)
	f := sniff(buffered)
	mode := modeOf(e.executable || f.Kind == program.Script || f.OS == "linux")
	_, err = io.Copy(file, buffered)
	// A game may pick its newest save by that time.
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err == nil && e.modified.Unix() > 0 {
		err = root.Chtimes(e.path, e.modified, e.modified)
	}
	return err
}

func modeOf(executable bool) fs.FileMode {
	if executable {
		return executableMode
	}
	return plainMode
}
