package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	streamType = "text/event-stream"
	// opening is a stream's first bytes, for clients and proxies that show nothing before a body.
	opening   = ": open\n\n"
	keepAlive = ": keep-alive\n\n"
)

// streamPace has the longest time without a byte, and how often an idle stream looks at its key.
type streamPace struct{ quiet, checkEvery time.Duration }

var defaultPace = streamPace{quiet: 10 * time.Second, checkEvery: time.Second}

// stream is the body of a reply that carries a fleet's events.
type stream struct {
	*httpio.Flow
	api      *API
	fleet    store.Fleet
	checkKey func() error
	unsent   bytes.Buffer
	// after is the last event taken, and behind is set while later ones are known to be there.
	after   string
	behind  bool
	batches chan batch
	waiting bool
}

// openStream answers a request with a stream of the events after an id.
func (a *API) openStream(r *request, after string) error {
	f, err := a.streams.Open(r.http)
	if err != nil {
		return err
	}
	// A stream that finds the log empty must hear of it if even the first events are dropped before it reads on.
	s := &stream{Flow: f, api: a, fleet: r.fleet, checkKey: a.recheck(r), after: cmp.Or(after, eventid.Start), batches: make(chan batch, 1)}
	// The first read comes before the status, so that a bad id or an outage gets its own.
	first, err := a.feeds.read(r.fleet, after)
	if err != nil {
		_ = f.Close()
		if a.open.Err() != nil {
			return httpio.ErrStopping
		}
		return err
	}
	s.unsent.WriteString(opening)
	s.take(first)
	f.Begin(r.http, streamType, s)
	return nil
}

func (s *stream) Read(p []byte) (n int, err error) {
	defer s.RecoverInto(&n, &err)
	if s.unsent.Len() == 0 && !s.fill() {
		return 0, io.EOF
	}
	if err := s.AllowWrite(); err != nil {
		return 0, err
	}
	return s.unsent.Read(p)
}

// fill waits until there is something to send, and returns false when the stream is over.
func (s *stream) fill() bool {
	s.unsent = bytes.Buffer{} // an idle stream does not keep the space of its largest batch
	for since := time.Now(); s.unsent.Len() == 0; {
		b := s.next()
		if b.broken || s.Context().Err() != nil {
			return false
		}
		switch err := s.checkKey(); {
		case errors.Is(err, api.ErrUnavailable):
			// Redis cannot say whether the key still holds. The events are read again when it can.
			s.behind = false
		case err != nil:
			return false
		default:
			s.take(b)
		}
		if s.unsent.Len() == 0 && time.Since(since) >= s.api.pace.quiet {
			s.unsent.WriteString(keepAlive)
		}
	}
	return true
}

// next returns the next events, or none after a while. A stream that is behind
// reads for itself, so that it does not hold up those that share the polling.
func (s *stream) next() batch {
	if s.behind {
		return s.api.feeds.readOn(s.fleet, s.after)
	}
	if !s.waiting {
		s.api.feeds.await(s.fleet, s.after, s.batches)
		s.waiting = true
	}
	select {
	case b := <-s.batches:
		s.waiting = false
		return b
	case <-s.Context().Done():
	case <-time.After(s.api.pace.checkEvery):
	}
	return batch{}
}

func (s *stream) take(b batch) {
	for _, frame := range b.frames {
		s.unsent.Write(frame.text)
		s.after = frame.id
	}
	s.behind = b.more
}

func (s *stream) Close() error {
	s.api.feeds.leave(s.fleet, s.batches)
	return s.Flow.Close()
}
