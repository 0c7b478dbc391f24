package builds

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/archive"
)

// blobs is where whole files are kept: a folder, or a bucket. A file has the path that it would have in the folder, and
// the time of its last use. One that is missing is [fs.ErrNotExist].
type blobs interface {
	// keep takes over a local file that is whole and still open.
	keep(whole *os.File, path string) error
	open(path string) (File, error)
	// touch marks a file as just used.
	touch(path string) error
	// share gives a file a second path.
	share(from, to string) error
	list(dir string) ([]blob, error)
	remove(path string) error
	// removeUnlessUsed looks at a file's time once more. Front ends share no lock, and one that has just found it must not lose it.
	removeUnlessUsed(path string) error
}

// File is a build, a save or a part, to be read from its start.
type File struct {
	io.ReadCloser
	Size int64
}

type blob struct {
	name   string
	isDir  bool
	usedAt time.Time
}

// folder keeps blobs below the data folder.
type folder struct{ *Store }

func (f folder) keep(whole *os.File, path string) error {
	if err := errors.Join(whole.Sync(), whole.Close()); err != nil {
		return err
	}
	// Windows will not replace a build that is being read, which then has these very bytes.
	if err := os.Rename(whole.Name(), path); err != nil && (!archive.IsID(filepath.Base(path)) || f.touch(path) != nil) {
		return err
	}
	f.syncNames(filepath.Dir(path))
	return nil
}

// syncNames makes the way to a folder's files outlast a power cut, as the deployment that names one does.
func (f folder) syncNames(dir string) {
	for _, name := range []string{dir, filepath.Dir(dir), f.dir, filepath.Dir(f.dir), f.data} {
		if folder, err := os.Open(name); err == nil {
			_ = folder.Sync() // not every system can
			_ = folder.Close()
		}
	}
}

func (folder) open(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return File{}, errors.Join(err, file.Close())
	}
	return File{file, info.Size()}, nil
}

func (folder) touch(path string) error {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // a build on a read-only disk is still a build
	if _, err := os.Stat(path); err != nil {
		return fs.ErrNotExist
	}
	return nil
}

func (f folder) share(from, to string) error {
	if os.MkdirAll(filepath.Dir(to), 0o700) == nil && os.Link(from, to) == nil && f.touch(to) == nil {
		f.syncNames(filepath.Dir(to))
		return nil
	}
	// Not every file system has links.
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = f.put(filepath.Dir(to), file)
	return err
}

func (folder) list(dir string) (all []blob, err error) {
	found, err := os.ReadDir(dir)
	for _, entry := range found {
		if info, err := entry.Info(); err == nil {
			all = append(all, blob{entry.Name(), entry.IsDir(), info.ModTime()})
		}
	}
	return all, unlessMissing(err)
}

func (folder) remove(path string) error { return unlessMissing(os.Remove(path)) }

func (folder) removeUnlessUsed(path string) error {
	aside := filepath.Join(filepath.Dir(path), partialPrefix+rand.Text())
	if err := os.Rename(path, aside); err != nil {
		return unlessMissing(err)
	}
	if info, err := os.Stat(aside); err == nil && isOld(info.ModTime()) {
		return os.Remove(aside)
	}
	return os.Rename(aside, path)
}
