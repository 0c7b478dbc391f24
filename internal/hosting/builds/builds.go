// Package builds keeps uploaded builds as files, in a folder or a bucket that several front ends may share.
// A file has its build's id as its name only once it is whole, and its time is that of its last use.
package builds

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// format is the version of the folder's layout: uploads/v1/env-ENV/fleet-FLEET/ID, and shelf-FOLDER beside the fleets.
const format = 1

// Store is safe for concurrent use. It makes no folder until the first upload.
type Store struct {
	data, dir string
	temporary bool
	// blobs has the whole files. Partial ones are always in the folder. bucket is set if blobs is one.
	blobs  blobs
	bucket *bucket
	// most is the size of the largest upload.
	most int64
	// CheckShared, if set, says why other front ends would not find an upload.
	CheckShared func() error
}

// Open returns the builds under a data folder. With "", they are kept until Close.
func Open(dataDir string) (*Store, error) {
	s := &Store{data: dataDir, temporary: dataDir == "", most: limits.Build}
	if s.temporary {
		s.data = filepath.Join(os.TempDir(), "usher-"+rand.Text())
	}
	s.dir = filepath.Join(s.data, "uploads", fmt.Sprintf("v%d", format))
	s.blobs = folder{s}
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Store) checkFormat() error {
	versions, _ := s.blobs.list(filepath.Dir(s.dir)) // a place that cannot be used fails an upload, and nothing else
	for _, v := range versions {
		var n int
		if _, err := fmt.Sscanf(v.name, "v%d", &n); err == nil && n > format {
			return fmt.Errorf("the builds in %s were stored by a newer usher (format %d); upgrade this one, or give it another place", s.place(), n)
		}
	}
	return nil
}

func (s *Store) place() string {
	if s.bucket != nil {
		return s.bucket.url
	}
	return s.data
}

// Close removes a temporary store's files.
func (s *Store) Close() error {
	if !s.temporary {
		return nil
	}
	return os.RemoveAll(s.data)
}

// Has reports whether a fleet has a build, and marks it as just used, which keeps it from [Store.Prune].
func (s *Store) Has(env, fleet, id string) (bool, error) {
	file, err := s.file(env, fleet, id)
	if err == nil {
		err = s.blobs.touch(file)
	}
	return err == nil, unlessMissing(err)
}

// Read opens a build, and marks it as just used.
func (s *Store) Read(env, fleet, id string) (file File, err error) {
	name, err := s.file(env, fleet, id)
	if err == nil {
		err = s.blobs.touch(name)
	}
	if err == nil {
		file, err = s.blobs.open(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return file, api.ErrNotFound.Errorf("this front end has no build %s of fleet %s; upload it again, and see that all front ends share one --data-dir or --blob-store", limits.Quote(id), fleet)
	}
	return file, err
}

func (s *Store) file(env, fleet, id string) (file string, err error) {
	dir, err := s.folder(env, fleet)
	if err != nil {
		return "", err
	}
	if !archive.IsID(id) {
		return "", fs.ErrNotExist
	}
	return filepath.Join(dir, id), nil
}
