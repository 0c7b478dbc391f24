//go:build !linux

package inpod

import (
	"errors"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// Runtime exists on Linux alone.
type Runtime struct{ runner.Runtime }

// New fails.
func New(bool) (*Runtime, error) { return nil, errors.ErrUnsupported }

// LetStart fails.
func (*Runtime) LetStart(string) error { return errors.ErrUnsupported }

// Release does nothing.
func (*Runtime) Release() {}
