// Package netlock keeps the tests' browsers and container engines from running at the same time, also
// in different processes. Each container changes the machine's network interfaces, at which Chromium
// drops every request under way, even on loopback.
package netlock

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Changing waits until nothing needs the network to hold still. Many may change it at once, until they close.
func Changing() (io.Closer, error) { return take((*flock.Flock).RLock) }

// Still waits until nothing changes the network, and keeps it so until it is closed.
func Still() (io.Closer, error) { return take((*flock.Flock).Lock) }

func take(how func(*flock.Flock) error) (io.Closer, error) {
	lock := flock.New(filepath.Join(os.TempDir(), "usher-network.lock"), flock.SetPermissions(0o644))
	if err := how(lock); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return lock, nil
}
