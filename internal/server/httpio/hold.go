package httpio

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"
)

// The headers in which Hold leaves what it hid from fasthttp.
const (
	heldLengthHeader = "Usher-Held-Length"
	heldExpectHeader = "Usher-Held-Expect"
)

// Upload is a route whose body is streamed.
type Upload struct{ Method, Path string }

// Hold returns the server's HeaderReceived. It makes an upload look as if it had no body, so that
// fasthttp leaves the body on the connection for [Uploads.Receive]. fasthttp's StreamRequestBody
// would instead put a stream around every beat, and lift the limit from every route.
func Hold(uploads ...Upload) func(*fasthttp.RequestHeader) fasthttp.RequestConfig {
	patterns, clues := make([]pattern, len(uploads)), make([][]byte, len(uploads))
	for i, upload := range uploads {
		patterns[i] = compile(upload.Path)
		// The last fixed segment rules out most requests cheaply.
		for _, segment := range patterns[i] {
			if segment[0] != '{' {
				clues[i] = []byte("/" + segment)
			}
		}
	}
	return func(h *fasthttp.RequestHeader) (same fasthttp.RequestConfig) {
		for i, upload := range uploads {
			if string(h.Method()) == upload.Method && bytes.Contains(h.RequestURI(), clues[i]) && patterns[i].fits(segmentsOf(h)) {
				hold(h)
				break
			}
		}
		return same
	}
}

func segmentsOf(h *fasthttp.RequestHeader) []string {
	path, _, _ := strings.Cut(string(h.RequestURI()), "?")
	if _, rest, isURL := strings.Cut(path, "://"); isURL && path[0] != '/' {
		_, path, _ = strings.Cut(rest, "/")
	}
	return split(path, nil)
}

func hold(h *fasthttp.RequestHeader) {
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

// HeldLength returns the stated length of a body that is held, which is negative when it comes in chunks.
func HeldLength(ctx *fasthttp.RequestCtx) int64 {
	length, _ := strconv.ParseInt(string(ctx.Request.Header.Peek(heldLengthHeader)), 10, 64) // 0 if none is held
	return length
}

// Linger lets a client that is still sending read its refusal, on a connection that knows how.
func Linger(ctx *fasthttp.RequestCtx) {
	if c, ok := Socket(ctx).(interface{ LingerOnClose() }); ok {
		c.LingerOnClose()
	}
}
