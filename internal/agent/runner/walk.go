package runner

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
)

// Walk is [Process.Files] for a working folder that the agent can open.
func Walk(root *os.Root, path string, each func(*tar.Header, io.Reader) error) error {
	if _, err := root.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fs.WalkDir(root.FS(), path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := root.Readlink(name) // only a link has one
		header, err := tar.FileInfoHeader(info, target)
		if err != nil {
			return err
		}
		if header.Name = name; !entry.Type().IsRegular() {
			return each(header, nil)
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return each(header, file)
	})
}
