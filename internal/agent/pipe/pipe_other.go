//go:build !linux

package pipe

import (
	"errors"
	"os"
)

// Make fails where no agent runs.
func Make(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// Write fails where no agent runs.
func Write(string, string) error { return errors.ErrUnsupported }
