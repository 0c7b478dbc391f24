package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/store"
)

const shortestAdminKey = 16

func checkAdminKey(source, key string) error {
	if key != "" && len(key) < shortestAdminKey {
		return fmt.Errorf("%s has fewer than %d bytes, and could be guessed; use a long random text, such as that of 'openssl rand -hex 24'", source, shortestAdminKey)
	}
	return nil
}

func (s *Server) openKeys(st *store.Store, config Config) (*auth.Keyring, error) {
	keys := auth.New(st)
	keys.SetRateLimit(config.Limits.KeyRate)
	if config.KeysFile != "" {
		if err := keys.LoadFile(config.KeysFile); err != nil {
			return nil, err
		}
	}
	if config.AdminKey == "" && !keys.FileHasAdmin() {
		if err := s.makeAdminKey(config.DataDir); err != nil {
			return nil, err
		}
	}
	if key := cmp.Or(config.AdminKey, s.MadeAdminKey); key != "" {
		keys.SetAdminKey(key)
	}
	return keys, nil
}

// makeAdminKey takes the key that the data folder has, or else puts a new one there.
func (s *Server) makeAdminKey(dataDir string) error {
	fresh := auth.NewSecret()
	if dataDir == "" {
		s.MadeAdminKey, s.AdminKeyIsNew = fresh, true
		return nil
	}
	file, err := filepath.Abs(filepath.Join(dataDir, "admin-key"))
	if err != nil {
		return err
	}
	text, err := readOrCreate(file, fresh+"\n")
	if err != nil {
		return fmt.Errorf("the admin key cannot be kept in %s: %w; give another --data-dir, or a key in USHER_ADMIN_KEY", file, err)
	}
	s.MadeAdminKey, s.AdminKeyFile = strings.TrimSpace(text), file
	s.AdminKeyIsNew = s.MadeAdminKey == fresh
	if len(s.MadeAdminKey) < shortestAdminKey {
		return fmt.Errorf("the admin key in %s has fewer than %d bytes; delete the file, and usher makes another", file, shortestAdminKey)
	}
	return nil
}

// readOrCreate returns what a file holds, having made it with a text, for its owner alone, if it was missing.
// Front ends that share a folder and start together all read the same.
func readOrCreate(file, text string) (string, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if err := create(file, text); err != nil {
			return "", err
		}
	}
	held, err := os.ReadFile(file)
	return string(held), err
}

func create(file, text string) error {
	// An agent that shares the folder must let other users through.
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".admin-key")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file.
	if err := os.Link(draft.Name(), file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
