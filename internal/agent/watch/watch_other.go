//go:build !linux

package watch

import (
	"fmt"
	"runtime"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// Supported says why ports cannot be watched here, or returns nil.
func Supported() error {
	return fmt.Errorf("ports can be watched only on Linux, and this is %s", runtime.GOOS)
}

func openTree(int, []runner.Port) (subject, error)      { return nil, Supported() }
func openNamespace(int, []runner.Port) (subject, error) { return nil, Supported() }

// CheckCaller cannot tell who has made a connection.
func CheckCaller(int, int, int) error { return Supported() }
