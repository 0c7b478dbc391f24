package inpod

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

const buildDir = Volume + "/" + BuildFolder

// moveBuild needs no copy, since no other process will use the build.
func (p *process) moveBuild(give func(string) error) error {
	if p.spec.Build == "" {
		return nil
	}
	entries, err := os.ReadDir(p.spec.BuildDir)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(p.spec.BuildDir, entry.Name()), filepath.Join(buildDir, entry.Name())))
	}
	return errors.Join(err, filepath.WalkDir(buildDir, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, give(path)) }))
}

// seed lays the room's save and the filled templates over the working folder.
func (p *process) seed(uid, gid int) error {
	if p.spec.SeedDir == "" {
		return nil
	}
	seed, err := os.OpenRoot(p.spec.SeedDir)
	if err != nil {
		return err
	}
	defer seed.Close()
	for _, name := range p.spec.Restored {
		if err := p.folder.RemoveAll(name); err != nil {
			return err
		}
	}
	return runner.Walk(seed, ".", func(h *tar.Header, content io.Reader) error {
		if info, err := p.folder.Lstat(h.Name); err == nil && info.IsDir() && h.Typeflag == tar.TypeDir {
			return nil
		}
		return errors.Join(p.folder.RemoveAll(h.Name), p.create(h, content), p.folder.Lchown(h.Name, uid, gid))
	})
}

func (p *process) create(h *tar.Header, content io.Reader) error {
	switch h.Typeflag {
	case tar.TypeDir:
		return p.folder.Mkdir(h.Name, 0o755)
	case tar.TypeSymlink:
		return p.folder.Symlink(h.Linkname, h.Name)
	}
	file, err := p.folder.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, h.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (p *process) Files(_ context.Context, path string, each func(*tar.Header, io.Reader) error) error {
	if p.noFolder != nil {
		return p.noFolder
	}
	return runner.Walk(p.folder, path, each)
}
