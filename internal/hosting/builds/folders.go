package builds

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// The prefixes keep a name such as "con" from meaning something to Windows.
const (
	envPrefix   = "env-"
	fleetPrefix = "fleet-"
)

// Fleet names a fleet that has files in the store.
type Fleet struct{ Env, Name string }

// CheckFleet refuses names that no fleet can have.
func CheckFleet(env, fleet string) error {
	return cmp.Or(limits.Field("env", limits.CheckName(env)), limits.Field("fleet", limits.CheckName(fleet)))
}

func (s *Store) folder(env, fleet string) (string, error) {
	return filepath.Join(s.dir, envPrefix+escape(env), fleetPrefix+escape(fleet)), CheckFleet(env, fleet)
}

// escape keeps names apart on a file system that ignores case, or a dot at the end.
func escape(name string) string {
	var escaped strings.Builder
	for _, c := range []byte(name) {
		if c >= 'A' && c <= 'Z' || c == '.' {
			fmt.Fprintf(&escaped, "%%%02x", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// Fleets lists the fleets that have builds or partial uploads.
func (s *Store) Fleets() ([]Fleet, error) {
	return foldersOf(s, fleetPrefix, func(env, name string) Fleet { return Fleet{env, name} })
}

// foldersOf lists the folders with a prefix, in every environment.
func foldersOf[F any](s *Store, prefix string, folder func(env, name string) F) (all []F, err error) {
	envs, err := s.namesIn(s.dir, envPrefix)
	for _, env := range envs {
		names, envErr := s.namesIn(filepath.Join(s.dir, envPrefix+escape(env)), prefix)
		for _, name := range names {
			all = append(all, folder(env, name))
		}
		err = errors.Join(err, envErr)
	}
	return all, err
}

func (s *Store) namesIn(dir, prefix string) (names []string, err error) {
	found, err := s.blobs.list(dir)
	for _, f := range found {
		escaped, ours := strings.CutPrefix(f.name, prefix)
		if name, _ := url.PathUnescape(escaped); ours && f.isDir && limits.CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names, unlessMissing(err)
}

// removeIfEmpty removes a fleet's folder and its environment's, unless they hold something.
func removeIfEmpty(dir string) {
	if os.Remove(dir) == nil {
		_ = os.Remove(filepath.Dir(dir))
	}
}

// unlessMissing forgives a file's absence: another front end may have removed it.
func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
