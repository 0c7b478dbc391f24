package builds

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// Identity returns a name that all who share the folder get, and nobody else, and the folder's path.
// A folder that cannot be written gets a new one each time.
func (s *Store) Identity() (id, path string) {
	if s.bucket != nil {
		return s.bucket.url, s.bucket.url
	}
	id = rand.Text()
	if s.temporary {
		return id, "a temporary folder"
	}
	// A link appears whole or not at all, so of two who start together one wins.
	file, draft := filepath.Join(s.data, "uploads.id"), filepath.Join(s.data, partialPrefix+id)
	if os.MkdirAll(s.data, 0o755) == nil && os.WriteFile(draft, []byte(id), 0o644) == nil {
		if err := os.Link(draft, file); err != nil && !os.IsExist(err) {
			_ = os.Rename(draft, file) // some network file systems have no links
		}
		_ = os.Remove(draft)
	}
	if kept, err := os.ReadFile(file); err == nil {
		id = string(kept)
	}
	return id, s.data
}
