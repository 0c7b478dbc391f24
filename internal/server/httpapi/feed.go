package httpapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/goccy/go-json"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/registry/api"
)

const pollEvery = 100 * time.Millisecond

// frame is an event as a stream carries it. It has no "event:" line, with which
// an EventSource would drop every type that it has no listener for.
type frame struct {
	id   string
	text []byte
}

// batch is a run of events with no gap.
type batch struct {
	frames []frame
	// more is set when later events are already there.
	more bool
	// broken is set, with no frames, after an error that waiting will not cure.
	broken bool
}

// feeds polls each fleet once for all the streams that wait for its next event.
type feeds struct {
	ctx    context.Context
	events func(ctx context.Context, fleet store.Fleet, after string, limit int) (api.EventPage, error)
	log    zerolog.Logger

	mu sync.Mutex
	// waiting has an entry for as long as the fleet is polled: for each stream, the last id that it has.
	waiting map[store.Fleet]map[chan<- batch]string
}

// read returns the events after an id, without waiting for any.
func (f *feeds) read(fleet store.Fleet, after string) (_ batch, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = httpio.LogPanic(f.log, cause)
		}
	}()
	page, err := f.events(f.ctx, fleet, after, 0)
	if err != nil {
		return batch{}, err
	}
	b := batch{frames: make([]frame, len(page.Events)), more: page.NextCursor != nil}
	for i, event := range page.Events {
		data, err := json.MarshalWithOption(event, json.DisableHTMLEscape())
		if err != nil {
			return batch{}, err
		}
		data = extrafields.Spread(data)
		b.frames[i] = frame{event.ID, fmt.Appendf(nil, "id: %s\ndata: %s\n\n", event.ID, data)}
	}
	return b, nil
}

// readOn is read for a stream that is open, and so has no status to give. It
// takes an outage, which the store logs, for a time without events.
func (f *feeds) readOn(fleet store.Fleet, after string) batch {
	b, err := f.read(fleet, after)
	b.broken = err != nil && !errors.Is(err, api.ErrUnavailable)
	return b
}

// await has one batch sent to a channel with room for it, once there are events after an id.
func (f *feeds) await(fleet store.Fleet, after string, to chan<- batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.waiting[fleet] == nil {
		f.waiting[fleet] = map[chan<- batch]string{}
		go f.poll(fleet)
	}
	f.waiting[fleet][to] = after
}

// leave undoes await.
func (f *feeds) leave(fleet store.Fleet, to chan<- batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.waiting[fleet], to)
}

func (f *feeds) poll(fleet store.Fleet) {
	for more := false; ; {
		if !more {
			time.Sleep(pollEvery)
		}
		after, anyone := f.earliest(fleet)
		if !anyone {
			return
		}
		b := f.readOn(fleet, after)
		f.share(fleet, after, b)
		more = b.more
	}
}

// earliest returns the id that the stream furthest behind has. With no stream, polling must end.
func (f *feeds) earliest(fleet store.Fleet) (id string, anyone bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.waiting[fleet]) == 0 {
		delete(f.waiting, fleet)
		return "", false
	}
	return slices.MinFunc(slices.Collect(maps.Values(f.waiting[fleet])), eventid.Compare), true
}

// share gives each stream its part of the events that follow an id.
func (f *feeds) share(fleet store.Fleet, after string, b batch) {
	if len(b.frames) == 0 && !b.broken {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for to, has := range f.waiting[fleet] {
		first := slices.IndexFunc(b.frames, func(next frame) bool { return eventid.Compare(next.id, has) > 0 })
		// A stream that came during the read may need events from before it.
		if b.broken || first >= 0 && eventid.Compare(has, after) >= 0 {
			to <- batch{b.frames[max(first, 0):], b.more, b.broken}
			delete(f.waiting[fleet], to)
		}
	}
}
