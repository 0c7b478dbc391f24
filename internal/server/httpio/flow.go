package httpio

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/registry/api"
)

// farewell is how long a stream that ends has to write what is left.
const farewell = time.Second

// Streams are a front end's replies that stay open.
type Streams struct {
	// Most is how many may be open, and Stall the longest that a client may take over a write.
	Most  int
	Stall time.Duration

	log   zerolog.Logger
	count atomic.Int64
	open  context.Context
	end   context.CancelFunc
}

// NewStreams returns streams with the default limits.
func NewStreams(log zerolog.Logger) *Streams {
	s := &Streams{Most: 1000, Stall: 30 * time.Second, log: log}
	s.open, s.end = context.WithCancel(context.Background())
	return s
}

// Context lasts until [Streams.End]. A long wait takes it too.
func (s *Streams) Context() context.Context { return s.open }

// End ends the streams and the long waits, which a shutdown would sit out.
func (s *Streams) End() { s.end() }

// Count returns how many are open.
func (s *Streams) Count() int { return int(s.count.Load()) }

// Flow is what every reply needs that stays open. fasthttp reads its body on the connection's
// goroutine, sends each read at once, and then closes it.
type Flow struct {
	streams *Streams
	conn    net.Conn
	ctx     context.Context
	cancel  context.CancelFunc
	release func()
}

// Open takes one of the front end's places for a stream, until the flow is closed.
func (s *Streams) Open(ctx *fasthttp.RequestCtx) (*Flow, error) {
	if s.count.Add(1) > int64(s.Most) {
		s.count.Add(-1)
		return nil, api.ErrUnavailable.Errorf("this front end has its limit of %d streams open; try again shortly", s.Most)
	}
	f := &Flow{streams: s, conn: ctx.Conn(), release: sync.OnceFunc(func() { s.count.Add(-1) })}
	f.ctx, f.cancel = context.WithCancel(s.open)
	return f, nil
}

// Context ends when the client leaves, the server stops or the flow is closed.
func (f *Flow) Context() context.Context { return f.ctx }

// Close gives up the flow's place.
func (f *Flow) Close() error {
	f.cancel()
	f.release()
	return nil
}

// Begin makes body the reply. It ends the flow when the client leaves, and the connection when the
// flow has ended but is stuck in a write. The connection takes no further request.
func (f *Flow) Begin(ctx *fasthttp.RequestCtx, contentType string, body io.ReadCloser) {
	_ = f.conn.SetReadDeadline(time.Time{}) // on a broken connection, the read fails too
	go func() {
		_, _ = io.Copy(io.Discard, f.conn)
		f.cancel()
	}()
	context.AfterFunc(f.ctx, func() {
		time.AfterFunc(farewell, func() { _ = f.conn.Close() })
	})
	ctx.SetContentType(contentType)
	ctx.Response.Header.Set("Cache-Control", "no-store")
	ctx.Response.Header.Set("X-Accel-Buffering", "no") // or nginx holds the stream back
	ctx.SetConnectionClose()
	if ctx.Request.Header.IsHTTP11() {
		ctx.SetBodyStream(body, -1)
	} else {
		f.sendUnchunked(ctx, body)
	}
}

// sendUnchunked is for HTTP/1.0, which nginx speaks to its upstreams by default. That has no chunks,
// and fasthttp no other way to send a body of unknown length.
func (f *Flow) sendUnchunked(ctx *fasthttp.RequestCtx, body io.ReadCloser) {
	head := bytes.NewReader(slices.Clone(ctx.Response.Header.Header()))
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(net.Conn) {
		defer body.Close()
		if _, err := io.Copy(f.conn, io.MultiReader(head, body)); err != nil {
			reset(f.conn)
		}
	})
}

// reset ends a connection so that its peer cannot take that for the end of a body.
func reset(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if socket, ok := conn.(interface{ SetLinger(seconds int) error }); ok {
		_ = socket.SetLinger(0) // it fails only when the connection is gone
	}
	_ = conn.Close()
}

// AllowWrite gives the next write a deadline. The server's own is for a whole reply.
func (f *Flow) AllowWrite() error { return f.conn.SetWriteDeadline(time.Now().Add(f.streams.Stall)) }

// RecoverInto is deferred by a Read, in which fasthttp would not recover from a panic.
func (f *Flow) RecoverInto(n *int, err *error) {
	if cause := recover(); cause != nil {
		*n, *err = 0, LogPanic(f.streams.log, cause)
	}
}

// Pour begins a reply of the chunks that next returns, until io.EOF. After any other error the
// client sees a body that was cut off. next is called when the handler has returned.
func (s *Streams) Pour(ctx *fasthttp.RequestCtx, contentType string, next func(context.Context) ([]byte, error)) error {
	f, err := s.Open(ctx)
	if err != nil {
		return err
	}
	ctx.Response.Header.Set("X-Content-Type-Options", "nosniff")
	ctx.Response.ImmediateHeaderFlush = true
	f.Begin(ctx, contentType, &chunks{Flow: f, next: next})
	return nil
}

type chunks struct {
	*Flow
	next   func(context.Context) ([]byte, error)
	unsent []byte
}

func (c *chunks) Read(p []byte) (n int, err error) {
	defer c.RecoverInto(&n, &err)
	for len(c.unsent) == 0 {
		if c.unsent, err = c.next(c.ctx); errors.Is(err, context.Canceled) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, cmp.Or(c.AllowWrite(), err)
		}
	}
	n = copy(p, c.unsent)
	c.unsent = c.unsent[n:]
	return n, c.AllowWrite()
}
