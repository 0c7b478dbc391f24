package builds

import (
	"context"
	"slices"
	"sync"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

// Output holds the end of what a build has printed, so that the build never waits for a reader.
// The zero value is ready, and is safe for concurrent use.
type Output struct {
	mu   sync.Mutex
	kept []byte
	// written counts every byte, kept or not.
	written int64
	ended   bool
	changed chan struct{}
}

func (o *Output) Write(text []byte) (int, error) {
	o.change(func() {
		o.kept, o.written = append(o.kept, text...), o.written+int64(len(text))
		o.kept = o.kept[max(0, len(o.kept)-agentapi.LogChunkBytes):]
	})
	return len(text), nil
}

// End says that nothing more will be written.
func (o *Output) End() { o.change(func() { o.ended = true }) }

func (o *Output) change(apply func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	apply()
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// After returns all that is kept beyond an offset, and the offset after it. While there is nothing,
// it waits for the output's end or that of ctx.
func (o *Output) After(ctx context.Context, offset int64) (text []byte, next int64, ended bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.written <= offset && !o.ended && ctx.Err() == nil {
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		o.mu.Lock()
	}
	fresh := min(max(0, o.written-offset), int64(len(o.kept)))
	return slices.Clone(o.kept[len(o.kept)-int(fresh):]), o.written, o.ended
}
