package builds

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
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
	if err != nil {
		return err
	}
	if has, err := s.store.Has(s.Env, fleet, id); has || err != nil {
		return err
	}
	err = s.store.blobs.share(s.path(id), filepath.Join(dir, id))
	if errors.Is(err, fs.ErrNotExist) {
		return api.ErrNotFound.Errorf("this front end lacks the archive %s; see that all front ends share one --data-dir or --blob-store", limits.Quote(id))
	}
	return err
}

// DropParts removes all but the archive.
func (s NamedDir) DropParts() error { return s.removeBut(archive.IsID) }

// Remove removes the folder. What it has lent stays.
func (s NamedDir) Remove() error {
	if err := limits.CheckName(s.Folder); err != nil {
		return err
	}
	return s.removeBut(func(string) bool { return false })
}

func (s NamedDir) removeBut(stays func(name string) bool) error {
	found, err := s.store.blobs.list(s.path(""))
	for _, f := range found {
		if !stays(f.name) {
			err = errors.Join(err, s.store.blobs.remove(s.path(f.name)))
		}
	}
	removeIfEmpty(s.path(""))
	return err
}

// IsOld reports whether nothing has come to the folder for an hour.
func (s NamedDir) IsOld() bool {
	found, err := s.store.blobs.list(s.path(""))
	return err == nil && !slices.ContainsFunc(found, func(f blob) bool { return !isOld(f.usedAt) })
}

// NewFolder returns a name for a folder.
func NewFolder() string { return strings.ToLower(rand.Text()) }
