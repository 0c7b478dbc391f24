package loadtest

import (
	"cmp"
	"context"
	"errors"

	"github.com/usher-rooms/usher/loadtest/result"
)

// Run plays a scenario in an environment of its own, and removes that. An error means that no load was sent, and
// there is then no report. Once load is sent, it cleans up and returns the report, also when ctx ends.
func Run(_ context.Context, o Options) (*result.Report, error) {
	return nil, cmp.Or(o.Check(), errors.ErrUnsupported)
}
