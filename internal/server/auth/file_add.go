package auth

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goccy/go-json"
	"github.com/gofrs/flock"

	"github.com/usher-rooms/usher/registry/api"
)

// AddToFile makes a key, adds its hash to a keys file that need not exist yet, and returns the key.
// Programs that add to one file take turns, through a lock in PATH.lock.
func AddToFile(path string, request api.KeyRequest) (string, error) {
	if err := checkNew(request); err != nil {
		return "", err
	}
	// A link stays a link, and every name of the file has the same lock.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	secret := NewSecret()
	if err := addKey(path, fileKey{request, hash(sha256.Sum256([]byte(secret))).String()}); err != nil {
		return "", fmt.Errorf("keys file %s: %w", path, err)
	}
	return secret, nil
}

func addKey(path string, key fileKey) error {
	lock := flock.New(path+".lock", flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, _, err := parseFile(text)
	if err != nil {
		return err
	}
	if file.Version, file.Keys = max(file.Version, 1), append(file.Keys, key); key.ExpiresAt != nil {
		file.Version = fileVersion
	}
	if text, err = json.MarshalIndent(file, "", "  "); err != nil {
		return err
	}
	return replaceFile(path, append(text, '\n'))
}

// replaceFile gives a running front end the whole new file or the old one, and leaves it as readable as it was.
func replaceFile(path string, text []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // after a success it is gone
	_, err = file.Write(text)
	if old, missing := os.Stat(path); missing == nil {
		err = cmp.Or(err, file.Chmod(old.Mode().Perm()))
		keepOwner(file, old)
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
