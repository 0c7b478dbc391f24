package builds

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/usher-rooms/usher/internal/hosting/archive"
)

// Open opens the folder's archive.
func (s NamedDir) Open(id string) (File, error) {
	if !archive.IsID(id) {
		return File{}, fs.ErrNotExist
	}
	return s.store.blobs.open(s.path(id))
}

// Put checks and stores the folder's archive in one piece.
func (s NamedDir) Put(body io.Reader) error {
	_, err := s.store.put(s.path(""), body)
	return err
}

// Spool is a private file on the disk of the builds, which goes when it is closed.
type Spool struct{ *os.File }

// Spool returns an empty one.
func (s *Store) Spool() (Spool, error) {
	file, err := s.createPartial(s.dir)
	if err == nil {
		_ = os.Remove(file.Name()) // where an open file can lose its name, not even a crash leaves it behind
	}
	return Spool{file}, err
}

// Close removes the file.
func (s Spool) Close() error {
	return errors.Join(s.File.Close(), unlessMissing(os.Remove(s.Name())))
}
