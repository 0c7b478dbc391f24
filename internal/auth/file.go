package auth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/lenient"
	"github.com/usher-rooms/usher/registry/api"
)

const fileVersion = 1

// keysFile holds the keys that must outlast the loss of Redis.
type keysFile struct {
	Version int       `json:"version"`
	Keys    []fileKey `json:"keys"`
}

type fileKey struct {
	api.KeyRequest
	SHA256 string `json:"sha256"`
}

func parseFile(text []byte) (keysFile, map[hash]*Key, error) {
	var file keysFile
	// Version is read first, so that a later format is not refused for its new fields.
	if _ = json.Unmarshal(bytes.TrimPrefix(text, []byte("\xEF\xBB\xBF")), &struct{ Version *int }{&file.Version}); file.Version <= fileVersion {
		if err := lenient.Decode(text, &file); err != nil {
			return file, nil, fmt.Errorf(`%s; the form is {"version": 1, "keys": [{"name": …, "role": …, "sha256": …}]}`, message(err))
		}
	}
	if file.Version > fileVersion {
		return file, nil, fmt.Errorf("it has version %d, and this usher knows up to %d; run a later usher", file.Version, fileVersion)
	}
	keys := map[hash]*Key{}
	for i, k := range file.Keys {
		if err := checkRequest(k.KeyRequest); err != nil {
			return file, nil, fmt.Errorf("keys[%d].%s", i, message(err))
		}
		// The value is never repeated: a likely mistake is to put the key itself there.
		raw, err := hex.DecodeString(k.SHA256)
		if err != nil || len(raw) != sha256.Size {
			return file, nil, fmt.Errorf("keys[%d].sha256: is not the key's SHA-256 in 64 hex digits", i)
		}
		if keys[hash(raw)] != nil {
			return file, nil, fmt.Errorf("keys[%d].sha256: an earlier key has the same", i)
		}
		id := sha256.Sum256(raw)
		keys[hash(raw)] = &Key{Key: api.Key{ID: "file_" + hex.EncodeToString(id[:8]), Name: k.Name, Role: k.Role, Env: k.Env, Fleet: k.Fleet, Source: "file"}}
	}
	return file, keys, nil
}

func message(err error) string {
	var refusal *api.Error
	if errors.As(err, &refusal) {
		return refusal.Message
	}
	return err.Error()
}

// LoadFile takes the keys in a keys file in place of any loaded before.
func (r *Keyring) LoadFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("keys file: %w", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return fmt.Errorf("keys file %s: it is empty", path)
	}
	_, keys, err := parseFile(text)
	if err != nil {
		return fmt.Errorf("keys file %s: %w", path, err)
	}
	r.file.Store(&keys)
	return nil
}

// WatchFile loads a keys file again whenever it changes, until ctx ends. While
// the file is unusable, the keys that it last had still work.
func (r *Keyring) WatchFile(ctx context.Context, path string) {
	var seen fs.FileInfo
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		info, err := os.Stat(path)
		if err != nil || seen != nil && info.ModTime().Equal(seen.ModTime()) && info.Size() == seen.Size() {
			continue
		}
		seen = info
		if err := r.LoadFile(path); err != nil {
			r.store.Log().Warn().Err(err).Msg("the keys stay as they were")
		}
	}
}

// FileHasAdmin reports whether the keys file has an admin key that is not confined.
func (r *Keyring) FileHasAdmin() bool {
	for _, key := range *r.file.Load() {
		if key.Role == api.RoleAdmin && key.covers("", "") {
			return true
		}
	}
	return false
}

// AddToFile makes a key, adds its hash to a keys file that need not exist yet, and returns the key.
func AddToFile(path string, request api.KeyRequest) (string, error) {
	if err := checkRequest(request); err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("keys file: %w", err)
	}
	file, _, err := parseFile(text)
	if err != nil {
		return "", fmt.Errorf("keys file %s: %w", path, err)
	}
	secret := NewSecret()
	file.Version, file.Keys = fileVersion, append(file.Keys, fileKey{request, hash(sha256.Sum256([]byte(secret))).String()})
	if text, err = json.MarshalIndent(file, "", "  "); err != nil {
		return "", err
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	// A running front end must never read half a file.
	if err := os.WriteFile(path+".new", append(text, '\n'), mode); err != nil {
		return "", fmt.Errorf("keys file: %w", err)
	}
	return secret, os.Rename(path+".new", path)
}
