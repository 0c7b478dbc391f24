// Package statedir says where a command keeps its data when it is given no folder.
package statedir

import (
	"os"
	"path/filepath"
)

// Of returns usher/COMMAND in XDG_STATE_HOME, or else in ~/.local/state. It does not make the folder.
func Of(command string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "usher", command), nil
}
