// Package statefile reads and writes the JSON records that a runtime keeps in a process's folder.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Version is that of the records in a process's folder.
const Version = 1

// Write replaces a record in one step.
func Write(dir, name string, record any) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		_ = os.Remove(path + ".new") // if it was made at all
		return err
	}
	return os.Rename(path+".new", path)
}

// Read reports whether a record exists. One that is not whole counts as none, since only
// a crash of the machine leaves such a one.
func Read(dir, name string, record any) (found bool, err error) {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !json.Valid(text) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var head struct{ Version int }
	if json.Unmarshal(text, &head) == nil && head.Version > Version {
		return false, fmt.Errorf("%s has version %d, and this usher knows only %d; upgrade usher", path, head.Version, Version)
	}
	if err := json.Unmarshal(text, record); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
