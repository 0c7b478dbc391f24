package server

import (
	"errors"
	"math"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/hathora"
	"github.com/usher-rooms/usher/internal/server/httpapi"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	errNoRoomForBody = api.ErrUnavailable.Errorf("too many large requests are under way; try again shortly")
	errNoConnection  = api.ErrUnavailable.Errorf("this front end has too many connections; try again shortly")
)

// Without a limit, each idle connection would keep the space of its largest request and reply.
var limitKeptBodies = sync.OnceFunc(func() { fasthttp.SetBodySizePoolLimit(2*httpio.SmallBody, 2*httpio.SmallBody) })

func (s *Server) setUpHTTP(native *httpapi.API, compatible *hathora.API, within Limits) {
	limitKeptBodies()
	s.bodies = httpio.NewBodies(within.bodyBytes, 3*within.requestTime)
	handle := func(ctx *fasthttp.RequestCtx) {
		work := httpio.WorkOf(ctx)
		work.Begin(within.workTime, ctx.IsGet())
		defer work.End()
		if hathora.Owns(ctx) {
			compatible.Handle(ctx)
		} else {
			native.Handle(ctx)
		}
	}
	hold := httpio.Hold(append(hathora.Uploads(), httpapi.Upload, httpapi.Save, httpapi.Import)...)

	s.http = newHTTPServer(within)
	s.http.HeaderReceived = func(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
		hold(h)
		return s.bodies.Expect(h)
	}
	s.http.Handler = func(ctx *fasthttp.RequestCtx) { s.bodies.Answer(ctx, handle) }
	s.http.ErrorHandler = func(ctx *fasthttp.RequestCtx, err error) {
		if s.bodies.Abandon(ctx) && errors.Is(err, fasthttp.ErrBodyTooLarge) {
			err = errNoRoomForBody
		}
		native.HandleUnread(ctx, err)
	}
	s.listener.turnAway = newDoorman(native, within).ServeConn
}

// newDoorman returns the server for the connections over the limit. It answers health checks, so
// that a front end which is full is not taken for dead, and refuses the rest.
func newDoorman(native *httpapi.API, within Limits) *fasthttp.Server {
	doorman := newHTTPServer(within)
	doorman.DisableKeepalive, doorman.MaxRequestBodySize = true, 1
	doorman.ReadTimeout, doorman.WriteTimeout = within.requestTime/5, within.requestTime/5
	doorman.ErrorHandler = func(ctx *fasthttp.RequestCtx, _ error) { native.HandleUnread(ctx, errNoConnection) }
	doorman.Handler = func(ctx *fasthttp.RequestCtx) {
		if path, _ := httpio.Target(ctx); path == "/healthz" || path == "/readyz" {
			native.Handle(ctx)
		} else {
			native.HandleUnread(ctx, errNoConnection)
		}
	}
	return doorman
}

func newHTTPServer(within Limits) *fasthttp.Server {
	return &fasthttp.Server{
		Concurrency:                  math.MaxInt32, // the listener has the limit
		MaxRequestBodySize:           limits.Body,
		IdleTimeout:                  httpio.ClientTimeout,
		ReadBufferSize:               limits.Head,
		ReadTimeout:                  within.requestTime,
		WriteTimeout:                 httpio.ClientTimeout,
		LazyRequestTime:              true,
		CloseOnShutdown:              true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		SecureErrorLogMessage:        true,
		Logger:                       discard{},
	}
}

// discard drops fasthttp's lines about broken connections, which any client could cause at will.
type discard struct{}

func (discard) Printf(string, ...any) {}
