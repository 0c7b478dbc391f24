//go:build !linux

package container

import (
	"context"
	"errors"
	"time"
)

// New refuses to run outside Linux, so these only let the package build.

func kernel() string { return "" }

func hidden(context.Context, string) bool { return true }

func startTime(int, string) (string, error) { return "", errors.ErrUnsupported }

func awaitEnd(context.Context, int, func() bool) {}

func stopTree(record, string, time.Duration) error { return errors.ErrUnsupported }
