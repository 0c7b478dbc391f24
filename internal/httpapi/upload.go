package httpapi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/registry/api"
)

// ClientTimeout is how long a client may be idle, or take to send or to read. A build may take longer
// while its bytes move. It outlasts the 60 s for which load balancers commonly keep a connection.
const ClientTimeout = 75 * time.Second

var errStopping = api.ErrUnavailable.Errorf("this front end is stopping")

// uploads are the connections taken over from fasthttp, whose shutdown does not wait for them.
type uploads struct {
	stall time.Duration
	// running is held for reading by each upload.
	running sync.RWMutex
	ctx     context.Context
	cut     context.CancelFunc
}

func newUploads() *uploads {
	u := &uploads{stall: ClientTimeout}
	u.ctx, u.cut = context.WithCancel(context.Background())
	return u
}

// EndUploads waits for the uploads under way, cuts them when ctx ends, and refuses later ones.
func (a *API) EndUploads(ctx context.Context) {
	defer context.AfterFunc(ctx, a.uploads.cut)()
	a.uploads.running.Lock()
	defer a.uploads.running.Unlock()
	a.uploads.cut()
}

// receive answers a request whose body was held, with 201 and what take makes of the body.
// It does so after the handler has returned, and then closes the connection.
func (a *API) receive(ctx *fasthttp.RequestCtx, take func(body io.Reader) (any, error)) {
	raw, length := ctx.Conn(), heldLength(ctx)
	waits := ctx.Request.Header.IsHTTP11() && bytes.EqualFold(ctx.Request.Header.Peek(heldExpectHeader), []byte("100-continue"))
	linger(ctx)
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(conn net.Conn) {
		defer func() {
			if cause := recover(); cause != nil {
				_ = logPanic(a.log, cause)
			}
		}()
		a.uploads.running.RLock()
		defer a.uploads.running.RUnlock()
		if a.uploads.ctx.Err() != nil {
			a.replyOn(conn, nil, errStopping)
			return
		}
		defer context.AfterFunc(a.uploads.ctx, func() { _ = raw.SetReadDeadline(time.Now()) })()
		if waits {
			// On a broken connection, the first read fails too.
			_ = conn.SetWriteDeadline(time.Now().Add(a.uploads.stall))
			_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		reply, err := take(newBody(patientReader{conn, a.uploads}, length))
		a.replyOn(conn, reply, err)
	})
}

func (a *API) replyOn(conn net.Conn, reply any, err error) {
	var out fasthttp.RequestCtx
	if err == nil {
		out.SetStatusCode(http.StatusCreated)
		err = writeJSON(&out, reply)
	}
	if err != nil {
		a.refuse(&out, err)
	}
	out.SetConnectionClose()
	_ = conn.SetWriteDeadline(time.Now().Add(a.uploads.stall))
	_, _ = out.Response.WriteTo(conn) // the client may have left
}

// patientReader gives each read a deadline of its own, until the uploads are cut.
type patientReader struct {
	conn    net.Conn
	uploads *uploads
}

func (r patientReader) Read(p []byte) (n int, err error) {
	if err := r.conn.SetReadDeadline(time.Now().Add(r.uploads.stall)); err != nil {
		return 0, err
	}
	// A cut that came before this look had its deadline replaced just now.
	if r.uploads.ctx.Err() == nil {
		n, err = r.conn.Read(p)
	}
	if r.uploads.ctx.Err() != nil {
		return 0, errStopping
	}
	return n, err
}

// body reads a request's body. Its errors are refusals, and it ends only where the request said it would.
type body struct {
	io.Reader
	// missing is above 0 while some of a stated length has not come.
	missing int64
}

func newBody(conn io.Reader, length int64) *body {
	if length == chunked {
		return &body{Reader: httputil.NewChunkedReader(bufio.NewReader(conn))}
	}
	return &body{Reader: io.LimitReader(conn, length), missing: length}
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	switch b.missing -= int64(n); {
	case err == nil, errors.Is(err, errStopping), errors.Is(err, io.EOF) && b.missing <= 0:
		return n, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, api.ErrInvalidRequest.Errorf("the body stopped coming; send it again")
	}
	return n, api.ErrInvalidRequest.Errorf("the body was cut short, or its chunks are not valid HTTP; send it again")
}
