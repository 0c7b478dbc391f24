package httpapi

import (
	"bytes"
	"crypto/tls"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"
)

// The headers in which HoldUpload leaves what it hid from fasthttp.
const (
	heldLengthHeader = "Usher-Held-Length"
	heldExpectHeader = "Usher-Held-Expect"
)

var uploadPattern = compile([]Route{{Path: buildsPath}})[0]

// HoldUpload is the server's HeaderReceived. It makes an upload look as if it had no body, so that
// fasthttp leaves the body on the connection for [API.receive]. fasthttp's StreamRequestBody
// would instead put a stream around every beat, and lift the limit from every route.
func HoldUpload(h *fasthttp.RequestHeader) (same fasthttp.RequestConfig) {
	path := h.RequestURI()
	if query := bytes.IndexByte(path, '?'); query >= 0 {
		path = path[:query]
	}
	path = bytes.TrimSuffix(path, []byte("/"))
	if bytes.HasSuffix(path, []byte("/builds")) && h.IsPost() {
		hold(h, string(path))
	}
	return same
}

func hold(h *fasthttp.RequestHeader, path string) {
	segments := strings.Split(path, "/")[1:]
	if path[0] != '/' && len(segments) > 2 {
		segments = segments[2:] // a proxy may send the whole URL
	}
	if !uploadPattern.fits(segments) {
		return
	}
	h.Del(heldLengthHeader)
	h.Set(heldLengthHeader, strconv.Itoa(h.ContentLength()))
	h.Set(heldExpectHeader, string(h.Peek("Expect")))
	h.Del("Expect")
	h.SetContentLength(0)
	// Whatever the answer, a body that is left unread must not be taken for the next request.
	h.SetConnectionClose()
}

// chunked is the length of a body that comes in chunks.
const chunked = -1

func heldLength(ctx *fasthttp.RequestCtx) int64 {
	length, _ := strconv.ParseInt(string(ctx.Request.Header.Peek(heldLengthHeader)), 10, 64) // 0 if none is held
	return length
}

// linger lets a client that is still sending read its refusal, on a connection that knows how.
func linger(ctx *fasthttp.RequestCtx) {
	conn := ctx.Conn()
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if c, ok := conn.(interface{ LingerOnClose() }); ok {
		c.LingerOnClose()
	}
}
