package server

import (
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hathora"
	"github.com/usher-rooms/usher/internal/httpapi"
	"github.com/usher-rooms/usher/internal/httpio"
	"github.com/usher-rooms/usher/internal/limits"
)

func newHTTPServer(native *httpapi.API, compatible *hathora.API) *fasthttp.Server {
	return &fasthttp.Server{
		Handler: func(ctx *fasthttp.RequestCtx) {
			if hathora.Owns(ctx) {
				compatible.Handle(ctx)
			} else {
				native.Handle(ctx)
			}
		},
		ErrorHandler:                 native.HandleUnread,
		HeaderReceived:               httpio.Hold(append(hathora.Uploads(), httpapi.Upload)...),
		MaxRequestBodySize:           limits.Body,
		ReadBufferSize:               limits.Head,
		ReadTimeout:                  httpio.ClientTimeout,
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
