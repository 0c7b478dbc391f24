package httpapi

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/auth"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

// farewell is how long a stream that ends has to write what is left.
const farewell = time.Second

// streamLimits bound the streams of a front end.
type streamLimits struct {
	most int
	// quiet is the longest time without a byte, and stall the longest that a client may take over a write.
	quiet, stall time.Duration
	// checkEvery is how often an idle stream looks at its key.
	checkEvery time.Duration
}

var defaultStreamLimits = streamLimits{most: 1000, quiet: 10 * time.Second, stall: 30 * time.Second, checkEvery: time.Second}

// flow is what every reply needs that stays open. fasthttp reads its body on the connection's
// goroutine, sends each read at once, and then closes it.
type flow struct {
	api    *API
	conn   net.Conn
	fleet  registry.Fleet
	key    *auth.Key
	secret []byte

	// ctx ends when the client leaves, the server stops or the flow is closed.
	ctx    context.Context
	cancel context.CancelFunc
	close  func()
}

// newFlow takes one of the front end's places for a stream, until the flow is closed.
func (a *API) newFlow(r *request) (*flow, error) {
	if a.streams.Add(1) > int64(a.streamLimits.most) {
		a.streams.Add(-1)
		return nil, api.ErrUnavailable.Errorf("this front end has its limit of %d streams open; try again shortly", a.streamLimits.most)
	}
	f := &flow{api: a, conn: r.http.Conn(), fleet: r.fleet, key: r.key, secret: bytes.Clone(bearer(r.http))}
	f.ctx, f.cancel = context.WithCancel(a.open)
	f.close = sync.OnceFunc(func() {
		f.cancel()
		a.streams.Add(-1)
	})
	return f, nil
}

// begin makes body the reply. It ends the flow when the client leaves, and the connection when the
// flow has ended but is stuck in a write. The connection takes no further request.
func (f *flow) begin(r *request, contentType string, body io.ReadCloser) {
	_ = f.conn.SetReadDeadline(time.Time{}) // on a broken connection, the read fails too
	go func() {
		_, _ = io.Copy(io.Discard, f.conn)
		f.cancel()
	}()
	context.AfterFunc(f.ctx, func() {
		time.AfterFunc(farewell, func() { _ = f.conn.Close() })
	})
	r.http.SetContentType(contentType)
	r.http.Response.Header.Set("Cache-Control", "no-store")
	r.http.Response.Header.Set("X-Accel-Buffering", "no") // or nginx holds the stream back
	r.http.SetConnectionClose()
	r.http.SetBodyStream(body, -1)
}

// checkKey fails when the key no longer lets its holder read on, or Redis cannot say.
func (f *flow) checkKey() error {
	key, err := f.api.keys.Find(context.Background(), f.secret)
	if err == nil && (key.Role != f.key.Role || !key.Reaches(f.fleet.Env, f.fleet.Name)) {
		return api.ErrForbidden
	}
	return err
}

// allowWrite gives the next write a deadline. The server's own is for a whole reply.
func (f *flow) allowWrite() error {
	return f.conn.SetWriteDeadline(time.Now().Add(f.api.streamLimits.stall))
}

// recoverInto is deferred by a Read, in which fasthttp would not recover from a panic.
func (f *flow) recoverInto(n *int, err *error) {
	if cause := recover(); cause != nil {
		*n, *err = 0, logPanic(f.api.log, cause)
	}
}
