package builds

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/archive"
)

// grace is how long a build has to be named by a deployment after its upload or its last use.
const grace = time.Hour

// Prune removes a fleet's builds that are not kept, and its partial uploads, once they have lain for an hour.
func (s *Store) Prune(env, fleet string, keep func(id string) bool) error {
	dir, err := s.folder(env, fleet)
	if err != nil {
		return err
	}
	found, err := os.ReadDir(dir)
	err = unlessMissing(err)
	for _, f := range found {
		switch file := filepath.Join(dir, f.Name()); {
		case !isOld(file):
		case strings.HasPrefix(f.Name(), partialPrefix):
			err = errors.Join(err, unlessMissing(os.Remove(file)))
		case archive.IsID(f.Name()) && !keep(f.Name()):
			err = errors.Join(err, unlessMissing(removeUnlessUsed(file)))
		}
	}
	removeIfEmpty(dir)
	return err
}

func isOld(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) > grace
}

// removeUnlessUsed looks again once the build is out of reach. Front ends share
// no lock, and one that has just found the build must not lose it.
func removeUnlessUsed(file string) error {
	aside := filepath.Join(filepath.Dir(file), partialPrefix+rand.Text())
	if err := os.Rename(file, aside); err != nil {
		return err
	}
	if isOld(aside) {
		return os.Remove(aside)
	}
	return os.Rename(aside, file)
}
