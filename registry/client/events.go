package client

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"time"

	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/registry/api"
)

const eventStream = "text/event-stream"

// EventPage returns one page of a fleet's events, oldest first: those after an
// event's id, or from the oldest that is kept when after is "". A limit of 0 means 100.
func (c *Client) EventPage(ctx context.Context, fleet, after string, limit int) (api.EventPage, error) {
	return get[api.EventPage](ctx, c, c.fleetPath(fleet, "events"), query{"after": after, "limit": number(limit)})
}

// Events yields a fleet's events as they happen, starting where [Client.EventPage]
// would. It outlasts any outage, and resumes after the last event that it
// yielded. It ends without an error when ctx does, and with one at a refusal.
func (c *Client) Events(ctx context.Context, fleet, after string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		last := after
		for failures := 1; ; failures++ {
			f := c.follow(ctx, fleet, last, func(event api.Event) bool {
				last, failures = event.ID, 1
				return yield(event, nil)
			})
			if f == nil || ctx.Err() != nil {
				return
			}
			if !f.transient() {
				yield(api.Event{}, f.err)
				return
			}
			if c.wait(ctx, min(backoff(failures, f), maxWait)) != nil {
				return
			}
		}
	}
}

// follow reads one connection until it fails, or until take returns false.
func (c *Client) follow(ctx context.Context, fleet, after string, take func(api.Event) bool) *failure {
	if !fitsHeader(after) {
		return &failure{err: api.ErrInvalidRequest.Errorf("after: %q is not the id of an event", after)}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	sent, err := c.prepare(ctx, request{method: "GET", path: c.fleetPath(fleet, "events")})
	if err != nil {
		return &failure{err: err}
	}
	sent.Header.Set("Accept", eventStream)
	if after != "" {
		sent.Header.Set("Last-Event-ID", after)
	}
	silence := time.AfterFunc(c.maxSilence, hangUp)
	defer silence.Stop()
	body, f := c.openOnce(sent, eventStream)
	if f != nil {
		return f
	}
	defer body.Close()
	for data, err := range messages(watched{body, silence, c.maxSilence}) {
		if err != nil {
			return unreadable(err)
		}
		var event api.Event
		// Reconnecting would only bring the same message again.
		if err := json.Unmarshal(extrafields.Gather(data), &event); err != nil {
			return &failure{err: caused{api.ErrInternal.Errorf("an event cannot be read: %v", err), err}}
		}
		if event.ID != "" && !take(event) {
			return nil
		}
	}
	return unreadable(io.ErrUnexpectedEOF)
}

// watched runs a timer while a read waits. usher sends keep-alives, so a long wait means a dead connection.
type watched struct {
	io.Reader
	timer *time.Timer
	limit time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	defer w.timer.Stop()
	return w.Reader.Read(p)
}
