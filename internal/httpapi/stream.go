package httpapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/auth"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	streamType = "text/event-stream"
	// opening is a stream's first bytes, for clients and proxies that show nothing before a body.
	opening   = ": open\n\n"
	keepAlive = ": keep-alive\n\n"
	// farewell is how long a stream that ends has to write what is left.
	farewell = time.Second
)

// streamLimits bound the streams of a front end.
type streamLimits struct {
	most int
	// quiet is the longest time without a byte, and stall the longest that a client may take over a write.
	quiet, stall time.Duration
	// checkEvery is how often an idle stream looks at its key.
	checkEvery time.Duration
}

var defaultStreamLimits = streamLimits{most: 1000, quiet: 10 * time.Second, stall: 30 * time.Second, checkEvery: time.Second}

// stream is the body of a reply that carries a fleet's events. fasthttp reads it
// on the connection's goroutine, sends each read at once, and then closes it.
type stream struct {
	api    *API
	conn   net.Conn
	fleet  registry.Fleet
	key    *auth.Key
	secret []byte

	// ctx ends when the client leaves, the server stops or the stream is closed.
	ctx    context.Context
	cancel context.CancelFunc
	free   func()

	unsent bytes.Buffer
	// after is the last event taken, and behind is set while later ones are known to be there.
	after   string
	behind  bool
	batches chan batch
	waiting bool
}

// openStream answers a request with a stream of the events after an id.
func (a *API) openStream(r *request, after string) error {
	if a.streams.Add(1) > int64(a.streamLimits.most) {
		a.streams.Add(-1)
		return api.ErrUnavailable.Errorf("this front end has its limit of %d event streams open; try again shortly", a.streamLimits.most)
	}
	s := &stream{
		api: a, conn: r.http.Conn(), fleet: r.fleet, key: r.key, secret: bytes.Clone(bearer(r.http)),
		free: sync.OnceFunc(func() { a.streams.Add(-1) }), after: after, batches: make(chan batch, 1),
	}
	// The first read comes before the status, so that a bad id or an outage gets its own.
	first, err := a.feeds.read(r.fleet, after)
	if err != nil {
		s.free()
		if a.open.Err() != nil {
			return errStopping
		}
		return err
	}
	s.ctx, s.cancel = context.WithCancel(a.open)
	s.unsent.WriteString(opening)
	s.take(first)
	s.watchConn()

	r.http.SetContentType(streamType)
	r.http.Response.Header.Set("Cache-Control", "no-store")
	r.http.Response.Header.Set("X-Accel-Buffering", "no") // or nginx holds events back
	r.http.SetConnectionClose()
	r.http.SetBodyStream(s, -1)
	return nil
}

// watchConn ends the stream when the client leaves, and the connection when the
// stream has ended but is stuck in a write. The connection takes no further request.
func (s *stream) watchConn() {
	_ = s.conn.SetReadDeadline(time.Time{}) // on a broken connection, the read fails too
	go func() {
		_, _ = io.Copy(io.Discard, s.conn)
		s.cancel()
	}()
	context.AfterFunc(s.ctx, func() {
		time.AfterFunc(farewell, func() { _ = s.conn.Close() })
	})
}

func (s *stream) Read(p []byte) (n int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			n, err = 0, logPanic(s.api.log, cause)
		}
	}()
	if s.unsent.Len() == 0 && !s.fill() {
		return 0, io.EOF
	}
	// The server's deadline is for a whole reply. A stream has one for each write.
	if err := s.conn.SetWriteDeadline(time.Now().Add(s.api.streamLimits.stall)); err != nil {
		return 0, err
	}
	return s.unsent.Read(p)
}

// fill waits until there is something to send, and returns false when the stream is over.
func (s *stream) fill() bool {
	s.unsent = bytes.Buffer{} // an idle stream does not keep the space of its largest batch
	for since := time.Now(); s.unsent.Len() == 0; {
		b := s.next()
		if b.broken || s.ctx.Err() != nil {
			return false
		}
		key, err := s.api.keys.Find(context.Background(), s.secret)
		switch {
		case errors.Is(err, api.ErrUnavailable):
			// Redis cannot say whether the key still holds. The events are read again when it can.
			s.behind = false
		case err != nil || key.Role != s.key.Role || !key.Reaches(s.fleet.Env, s.fleet.Name):
			return false
		default:
			s.take(b)
		}
		if s.unsent.Len() == 0 && time.Since(since) >= s.api.streamLimits.quiet {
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
	case <-s.ctx.Done():
	case <-time.After(s.api.streamLimits.checkEvery):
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
	s.cancel()
	s.api.feeds.leave(s.fleet, s.batches)
	s.free()
	return nil
}
