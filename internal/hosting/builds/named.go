package builds

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const namedPrefix = "shelf-"

// NamedDir is the folder of a build that belongs to an environment and to no fleet: first its parts, and
// then its archive, which [Store.Prune] leaves alone.
type NamedDir struct {
	store       *Store
	Env, Folder string
}

// NamedDir returns a folder, which need not exist yet.
func (s *Store) NamedDir(env, folder string) NamedDir { return NamedDir{s, env, folder} }

// NamedDirs lists those that have files.
func (s *Store) NamedDirs() ([]NamedDir, error) { return foldersOf(s, namedPrefix, s.NamedDir) }

func (s NamedDir) path(file string) string {
	return filepath.Join(s.store.dir, envPrefix+escape(s.Env), namedPrefix+escape(s.Folder), file)
}

// Lend makes the archive a build of a fleet, where it is pruned like an upload.
func (s NamedDir) Lend(id, fleet string) error {
	dir, err := s.store.folder(s.Env, fleet)
	if err != nil || s.store.Has(s.Env, fleet, id) {
		return err
	}
	file, err := os.Open(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return api.ErrNotFound.Errorf("this front end lacks the archive %s; see that all front ends share one --data-dir", limits.Quote(id))
	} else if err != nil {
		return err
	}
	defer file.Close()
	if os.MkdirAll(dir, 0o700) == nil && os.Link(file.Name(), filepath.Join(dir, id)) == nil && s.store.Has(s.Env, fleet, id) {
		s.store.syncNames(dir)
		return nil
	}
	_, err = s.store.Put(s.Env, fleet, file) // not every file system has links
	return err
}

// DropParts removes all but the archive.
func (s NamedDir) DropParts() error {
	found, err := os.ReadDir(s.path(""))
	err = unlessMissing(err)
	for _, f := range found {
		if !archive.IsID(f.Name()) {
			err = errors.Join(err, unlessMissing(os.Remove(s.path(f.Name()))))
		}
	}
	removeIfEmpty(s.path(""))
	return err
}

// Remove removes the folder. What it has lent stays.
func (s NamedDir) Remove() error {
	return cmp.Or(limits.CheckName(s.Folder), os.RemoveAll(s.path("")))
}

// IsOld reports whether nothing has come to the folder for an hour.
func (s NamedDir) IsOld() bool { return isOld(s.path("")) }

// NewFolder returns a name for a folder.
func NewFolder() string { return strings.ToLower(rand.Text()) }
