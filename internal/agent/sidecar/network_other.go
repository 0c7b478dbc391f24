//go:build !linux

package sidecar

import "errors"

// InNetworkOf fails where no agent runs.
func InNetworkOf(int, func() error) error { return errors.ErrUnsupported }
