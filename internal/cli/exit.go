package cli

import (
	"errors"
	"fmt"

	"github.com/usher-rooms/usher/registry/api"
)

// The exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
	exitOutage = 3
)

// exitError is an error that has chosen its exit code.
type exitError struct {
	code    int
	message string
}

func (e exitError) Error() string { return e.message }

func exitCode(err error) int {
	if chosen, ok := errors.AsType[exitError](err); ok {
		return chosen.code
	}
	return exitFailed
}

func usagef(format string, args ...any) error {
	return exitError{exitUsage, fmt.Sprintf(format, args...)}
}

// isOutage tells a call that may succeed later from one that usher refused.
func isOutage(err error) bool {
	return errors.Is(err, api.ErrUnavailable) || errors.Is(err, api.ErrRateLimited) || errors.Is(err, api.ErrInternal)
}

// remoteError gives the error of a client command its exit code, and keeps it to one line.
func remoteError(err error) error {
	if err == nil {
		return nil
	}
	code := exitCode(err)
	if isOutage(err) {
		code = exitOutage
	}
	return exitError{code, printable(err.Error())}
}
