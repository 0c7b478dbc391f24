package httpio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http/httputil"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/registry/api"
)

// ClientTimeout is how long a client may be idle, or take to read a reply. A build may take longer
// while its bytes move. It outlasts the 60 s for which load balancers commonly keep a connection.
const ClientTimeout = 75 * time.Second

// ErrStopping answers what a shutdown has cut short.
var ErrStopping = api.ErrUnavailable.Errorf("this front end is stopping")

// Uploads are the connections taken over from fasthttp, whose shutdown does not wait for them.
type Uploads struct {
	// Stall is the longest that a client may take over a read or a write.
	Stall time.Duration

	log zerolog.Logger
	// running is held for reading by each upload.
	running sync.RWMutex
	ctx     context.Context
	cut     context.CancelFunc
}

// NewUploads returns uploads with the default limits.
func NewUploads(log zerolog.Logger) *Uploads {
	u := &Uploads{Stall: ClientTimeout, log: log}
	u.ctx, u.cut = context.WithCancel(context.Background())
	return u
}

// End waits for the uploads under way, cuts them when ctx ends, and refuses later ones.
func (u *Uploads) End(ctx context.Context) {
	defer context.AfterFunc(ctx, u.cut)()
	u.running.Lock()
	defer u.running.Unlock()
	u.cut()
}

// Receive answers a request whose body was held. When the handler has returned, take reads the body
// and writes the reply to out, or else refuse does. Then the connection is closed.
func (u *Uploads) Receive(ctx *fasthttp.RequestCtx, take func(body io.Reader, out *fasthttp.RequestCtx) error, refuse func(*fasthttp.RequestCtx, error)) {
	raw, length := ctx.Conn(), HeldLength(ctx)
	waits := ctx.Request.Header.IsHTTP11() && bytes.EqualFold(ctx.Request.Header.Peek(heldExpectHeader), []byte("100-continue"))
	Linger(ctx)
	ctx.HijackSetNoResponse(true)
	ctx.Hijack(func(conn net.Conn) {
		defer func() {
			if cause := recover(); cause != nil {
				_ = LogPanic(u.log, cause)
			}
		}()
		u.running.RLock()
		defer u.running.RUnlock()
		var out fasthttp.RequestCtx
		var err error = ErrStopping
		if u.ctx.Err() == nil {
			defer context.AfterFunc(u.ctx, func() { _ = raw.SetReadDeadline(time.Now()) })()
			if waits {
				// On a broken connection, the first read fails too.
				_ = conn.SetWriteDeadline(time.Now().Add(u.Stall))
				_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n")
			}
			err = take(newBody(patientReader{conn, u}, length), &out)
		}
		if err != nil {
			refuse(&out, err)
		}
		out.SetConnectionClose()
		_ = conn.SetWriteDeadline(time.Now().Add(u.Stall))
		_, _ = out.Response.WriteTo(conn) // the client may have left
	})
}

// patientReader gives each read a deadline of its own, until the uploads are cut.
type patientReader struct {
	conn    net.Conn
	uploads *Uploads
}

func (r patientReader) Read(p []byte) (n int, err error) {
	if err := r.conn.SetReadDeadline(time.Now().Add(r.uploads.Stall)); err != nil {
		return 0, err
	}
	// A cut that came before this look had its deadline replaced just now.
	if r.uploads.ctx.Err() == nil {
		n, err = r.conn.Read(p)
	}
	if r.uploads.ctx.Err() != nil {
		return 0, ErrStopping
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
	case err == nil, errors.Is(err, ErrStopping), errors.Is(err, io.EOF) && b.missing <= 0:
		return n, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, api.ErrInvalidRequest.Errorf("the body stopped coming; send it again")
	}
	return n, api.ErrInvalidRequest.Errorf("the body was cut short, or its chunks are not valid HTTP; send it again")
}
