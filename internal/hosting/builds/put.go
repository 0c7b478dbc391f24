package builds

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// partialPrefix starts the name of a file that is being written or removed.
const partialPrefix = ".partial-"

// ErrTooLarge refuses a build over the limit.
var ErrTooLarge = api.ErrTooLarge.Errorf("the build is over the limit of %d GiB; compress it, or deploy it as an image", limits.Build>>30)

// Put checks and stores an archive as it reads it. After an error, nothing of it is left.
func (s *Store) Put(env, fleet string, body io.Reader) (api.Build, error) {
	dir, err := s.folder(env, fleet)
	if err != nil {
		return api.Build{}, err
	}
	return s.put(dir, body)
}

func (s *Store) put(dir string, body io.Reader) (api.Build, error) {
	if s.CheckShared != nil {
		if err := s.CheckShared(); err != nil {
			return api.Build{}, err
		}
	}
	file, err := s.createPartial(dir)
	if err != nil {
		return api.Build{}, err
	}
	defer s.discard(file)

	sum, limited := sha256.New(), &io.LimitedReader{R: body, N: s.most + 1}
	err = archive.Check(io.TeeReader(limited, io.MultiWriter(file, sum)))
	switch {
	case limited.N == 0:
		return api.Build{}, ErrTooLarge
	case errors.As(err, new(archive.Error)):
		return api.Build{}, limits.Field("body", err)
	case err != nil:
		return api.Build{}, err
	}
	id := hex.EncodeToString(sum.Sum(nil))
	if err := s.blobs.keep(file, filepath.Join(dir, id)); err != nil {
		return api.Build{}, err
	}
	return api.Build{ID: id, Size: s.most + 1 - limited.N, SHA256: id}, nil
}

// discard leaves nothing of a partial file, whether or not it was kept.
func (s *Store) discard(partial *os.File) {
	_ = partial.Close()
	_ = os.Remove(partial.Name()) // what stays is pruned
	removeIfEmpty(filepath.Dir(partial.Name()))
}

func (s *Store) createPartial(dir string) (file *os.File, err error) {
	// The builds are private, but an agent that shares the data folder must let other users through it.
	if err := os.MkdirAll(s.data, 0o755); err != nil {
		return nil, err
	}
	// An empty folder may be removed between the two steps.
	for range 10 {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			file, err = os.CreateTemp(dir, partialPrefix)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return file, err
}
