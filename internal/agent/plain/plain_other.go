//go:build !linux

package plain

import (
	"fmt"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/watch"
)

// Runtime exists only on Linux.
type Runtime struct{ runner.Runtime }

// New says why there is no Runtime here.
func New(Options) (*Runtime, error) {
	return nil, fmt.Errorf("cannot host processes: %w; run the agent on Linux, or the server under usher run", watch.Supported())
}

// ShimMain returns at once, since there are no shims here.
func ShimMain() {}
