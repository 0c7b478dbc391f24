//go:build !linux

package relay

import (
	"crypto/tls"
	"errors"
)

// Start fails where no agent runs.
func Start(string, Job, *tls.Certificate) error { return errors.ErrUnsupported }

// Runs is never true where no agent runs.
func Runs(string) bool { return false }

// End has nothing to end where no agent runs.
func End(string) {}
