package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/registry/api"
)

// Version 2 has expiry, which an usher that knew only 1 would pass over.
const fileVersion = 2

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
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // what cannot be decoded is not JSON
	// Version is read first, so that a later format is not refused for its new fields.
	if _ = json.Unmarshal(text, &struct{ Version *int }{&file.Version}); file.Version <= fileVersion {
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
		keys[hash(raw)] = &Key{Key: api.Key{ID: "file_" + hex.EncodeToString(id[:8]), Name: k.Name, Role: k.Role, Env: k.Env, Fleet: k.Fleet, ExpiresAt: k.ExpiresAt, Source: "file"}}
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
	return r.takeFile(path, text)
}

func (r *Keyring) takeFile(path string, text []byte) error {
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

// WatchFile follows a keys file until ctx ends.
func (r *Keyring) WatchFile(ctx context.Context, path string) {
	w := fileWatch{ring: r, path: path}
	for wait.For(ctx, time.Second) {
		w.look()
	}
}

type fileWatch struct {
	ring *Keyring
	path string
	// text is what the last look found, and settled says that the keys have followed it.
	text             []byte
	settled, blinded bool
}

// look takes the keys of a sound file at once. A file that is gone or malformed may be halfway through
// an editor's save, so it counts only at the second look. It then has the keys whose hash it still shows.
func (w *fileWatch) look() {
	log := w.ring.store.Log()
	text, err := os.ReadFile(w.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if !w.blinded {
			log.Warn().Err(err).Msg("the keys file cannot be read, so its keys stay as they were")
		}
		w.blinded = true
		return
	}
	again := bytes.Equal(text, w.text)
	if w.blinded = false; again && w.settled {
		return
	}
	err = cmp.Or(err, w.ring.takeFile(w.path, text))
	if w.text, w.settled = text, err == nil || again; err != nil && again {
		log.Warn().Err(err).Int("keys", w.ring.keepShown(text)).Msg("the keys file is unusable; of its keys, only those whose sha256 it still has go on working")
	}
}

// keepShown drops each key of the file whose hash is not in a text, and returns how many are left.
func (r *Keyring) keepShown(text []byte) int {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // what cannot be decoded shows no key
	text = bytes.ToLower(text)
	keys := maps.Clone(*r.file.Load())
	maps.DeleteFunc(keys, func(sum hash, _ *Key) bool { return !bytes.Contains(text, []byte(sum.String())) })
	r.file.Store(&keys)
	return len(keys)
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
