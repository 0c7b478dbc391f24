package httpio

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"
)

func TestBodyThatFailsOverHTTP10DoesNotLookComplete(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	streams := NewStreams(zerolog.Nop())
	go fasthttp.Serve(listener, func(ctx *fasthttp.RequestCtx) {
		streams.Pour(ctx, "text/plain", func(context.Context) ([]byte, error) { return nil, errors.New("the source failed") })
	})
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
	if reply, err := io.ReadAll(conn); err == nil {
		t.Fatalf("the reply ended as a whole one does: %q", reply)
	}
}
