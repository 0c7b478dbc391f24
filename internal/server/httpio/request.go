// Package httpio is what usher's APIs share of HTTP: routing, reading requests, and the replies and
// bodies that outlast a handler.
package httpio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Target returns the path and the query as they were sent.
func Target(ctx *fasthttp.RequestCtx) (path, query string) {
	if raw := ctx.Request.Header.RequestURI(); len(raw) > 0 && raw[0] == '/' {
		path, query, _ = strings.Cut(string(raw), "?")
		return path, query
	}
	// A proxy may send the whole URL.
	return string(ctx.URI().PathOriginal()), string(ctx.URI().QueryString())
}

// ParseQuery reads a query, in which a semicolon is text.
func ParseQuery(query string) (url.Values, error) {
	values, err := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B"))
	if err != nil {
		return nil, limits.Field("query", errors.New("is not percent-encoded correctly"))
	}
	return values, nil
}

// Bearer returns the key that a request was sent with, if any.
func Bearer(ctx *fasthttp.RequestCtx) []byte {
	scheme, secret, _ := bytes.Cut(ctx.Request.Header.Peek("Authorization"), []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return nil
	}
	return bytes.TrimSpace(secret)
}

// Body returns a body that is not compressed.
func Body(ctx *fasthttp.RequestCtx) ([]byte, error) {
	if encoding := ctx.Request.Header.ContentEncoding(); len(encoding) > 0 && isCompression(string(encoding)) {
		return nil, limits.Field("Content-Encoding", fmt.Errorf("%s is not taken; send the JSON uncompressed", limits.Quote(string(encoding))))
	}
	return ctx.PostBody(), nil
}

// isCompression lets through "identity", and the character set that some clients put there.
func isCompression(encoding string) bool {
	return limits.OneOf(strings.ToLower(encoding), "gzip", "deflate", "br", "zstd") == nil
}

// JSONType is the content type of JSON.
const JSONType = "application/json"

// WriteJSON makes a value the reply's body.
func WriteJSON(ctx *fasthttp.RequestCtx, value any) error {
	ctx.SetContentType(JSONType)
	encoder := json.NewEncoder(ctx)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	if body := ctx.Response.Body(); extrafields.AreNested(body) {
		ctx.SetBody(extrafields.Spread(body))
	}
	return nil
}

// Refusal returns what a client is told of an error. One that is no refusal goes to the log instead.
func Refusal(log zerolog.Logger, err error) *api.Error {
	var refusal *api.Error
	if errors.Is(err, context.Canceled) && !errors.As(err, &refusal) {
		refusal = api.ErrUnavailable.Errorf("the request was given up; try again shortly")
	} else if !errors.As(err, &refusal) {
		log.Error().Err(err).Msg("a request failed")
		refusal = api.ErrInternal.Errorf("the request failed; usher's log has the cause")
	}
	return refusal
}

// Refuse replaces the reply with an error's status and body.
func Refuse(ctx *fasthttp.RequestCtx, status int, body any) {
	switch header := &ctx.Response.Header; status {
	case fasthttp.StatusTooManyRequests, fasthttp.StatusServiceUnavailable:
		if len(header.Peek("Retry-After")) == 0 {
			header.Set("Retry-After", "1")
		}
	case fasthttp.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	}
	if HeldLength(ctx) != 0 {
		Linger(ctx)
	}
	ctx.ResetBody()
	ctx.SetStatusCode(status)
	_ = WriteJSON(ctx, body) // strings always encode
}

// TooOften returns the refusal for a caller who must wait, or nil when there is no wait.
func TooOften(ctx *fasthttp.RequestCtx, wait time.Duration, what string) error {
	if wait == 0 {
		return nil
	}
	seconds := int(math.Ceil(wait.Seconds()))
	ctx.Response.Header.Set("Retry-After", strconv.Itoa(seconds))
	return api.ErrRateLimited.Errorf("too many %s; try again in %d s", what, seconds)
}

// LogPanic logs what was recovered, and returns the error for the client.
func LogPanic(log zerolog.Logger, cause any) error {
	log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a request failed")
	return api.ErrInternal.Errorf("the request failed; usher's log has the cause")
}
