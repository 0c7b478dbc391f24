package httpio

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/registry/api"
)

// LookEvery is how often the requests under way are checked. Most end sooner, and so cost no timer and no system call.
const LookEvery = 100 * time.Millisecond

// seldomAfter is the number of looks after which only one in so many asks for the caller, since thousands may wait for long.
const seldomAfter = 10

var (
	errTooLong = api.ErrUnavailable.Errorf("the request has taken too long; try again shortly")
	// ErrCallerLeft is an answer that nobody reads.
	ErrCallerLeft = api.ErrUnavailable.Errorf("the caller has closed the connection")
)

// Work is the request that a connection has under way. Its context serves one request after another, until it is cancelled.
type Work struct {
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelCauseFunc
	// looks counts those that have found the request under way, and it may last for mostLooks. That is 0 between requests.
	looks, mostLooks int
	needsCaller      bool
}

// Begin starts a request's time. A change need not have its caller, since a server that exits may not wait for its answer.
func (w *Work) Begin(limit time.Duration, needsCaller bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx == nil {
		w.ctx, w.cancel = context.WithCancelCause(context.Background())
	}
	w.looks, w.mostLooks, w.needsCaller = 0, int(limit/LookEvery)+1, needsCaller
}

// End follows the request's handler.
func (w *Work) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mostLooks = 0; w.ctx.Err() != nil {
		w.ctx = nil
	}
}

// Context ends at the request's deadline, or when a caller whom it needs has gone.
func (w *Work) Context() context.Context { return w.ctx }

// Extend moves the request's deadline.
func (w *Work) Extend(more time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.mostLooks += int(more / LookEvery)
}

// NeedCaller has the request stop when its caller has gone.
func (w *Work) NeedCaller() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.needsCaller = true
}

// Look ends the context of a request that is overdue or abandoned. It must be called every [LookEvery].
func (w *Work) Look(hasLeft func() bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mostLooks == 0 {
		return
	}
	switch w.looks++; {
	case w.looks > w.mostLooks:
		w.cancel(errTooLong)
	case w.looks > seldomAfter && w.looks%seldomAfter != 0:
	case w.looks > 1 && w.needsCaller && hasLeft():
		w.cancel(ErrCallerLeft)
	}
}

// Socket returns a request's connection, from under its TLS.
func Socket(ctx *fasthttp.RequestCtx) net.Conn {
	if secure, ok := ctx.Conn().(*tls.Conn); ok {
		return secure.NetConn()
	}
	return ctx.Conn()
}

// WorkOf returns a request's work. On a connection that keeps none, nothing ends it.
func WorkOf(ctx *fasthttp.RequestCtx) *Work {
	if c, ok := Socket(ctx).(interface{ Work() *Work }); ok {
		return c.Work()
	}
	return &Work{ctx: context.Background()}
}
