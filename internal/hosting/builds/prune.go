package builds

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/archive"
)

// grace is how long a build has to be named by a deployment after its upload or its last use.
const grace = time.Hour

// Prune removes a fleet's builds that are not kept, and its partial uploads, once they have lain for an hour; and its old logs.
func (s *Store) Prune(env, fleet string, keep func(id string) bool) error {
	dir, err := s.folder(env, fleet)
	if err != nil {
		return err
	}
	found, err := s.blobs.list(dir)
	for _, f := range found {
		switch file := filepath.Join(dir, f.name); {
		case !isOld(f.usedAt):
		case strings.HasPrefix(f.name, logPrefix) && time.Since(f.usedAt) > logsKept:
			err = errors.Join(err, s.blobs.remove(file))
		case archive.IsID(f.name) && !keep(f.name):
			err = errors.Join(err, s.blobs.removeUnlessUsed(file))
		}
	}
	local := folder{s}
	found, listErr := local.list(dir)
	for _, f := range found {
		if strings.HasPrefix(f.name, partialPrefix) && isOld(f.usedAt) {
			err = errors.Join(err, local.remove(filepath.Join(dir, f.name)))
		}
	}
	removeIfEmpty(dir)
	return errors.Join(err, listErr)
}

func isOld(usedAt time.Time) bool { return time.Since(usedAt) > grace }
