package httpio

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/support/connlimit"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// SmallBody is the largest body that is not counted. The limit on connections bounds those.
const SmallBody = 32 << 10

// Bodies bounds the memory of the large request bodies that are being read or answered. fasthttp
// sets a body's whole length aside as soon as it has the headers, so that is when a body is counted.
type Bodies struct {
	shares  *connlimit.Shares[uint64]
	timeout time.Duration
	seed    maphash.Seed

	// coming holds a *claim for each *fasthttp.RequestHeader whose body is being read, and count how many.
	coming sync.Map
	count  atomic.Int64
}

// claim is for 0 bytes when there was no room.
type claim struct {
	sender uint64
	bytes  int
	lapse  *time.Timer
}

// NewBodies returns room for so many bytes. A large body must come within the timeout.
func NewBodies(bytes int, timeout time.Duration) *Bodies {
	return &Bodies{shares: connlimit.NewShares[uint64](bytes), timeout: timeout, seed: maphash.MakeSeed()}
}

// Bytes returns how much is counted now.
func (b *Bodies) Bytes() int { return b.shares.Used() }

// Expect is for the server's HeaderReceived. Where there is no room, it has fasthttp read only a small body.
func (b *Bodies) Expect(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
	length := h.ContentLength()
	if length == chunked {
		length = limits.Body
	}
	if length <= SmallBody || length > limits.Body {
		return fasthttp.RequestConfig{}
	}
	c, config := &claim{sender: b.senderOf(h)}, fasthttp.RequestConfig{MaxRequestBodySize: SmallBody}
	if b.shares.Take(c.sender, length) {
		c.bytes, config = length, fasthttp.RequestConfig{ReadTimeout: b.timeout}
	}
	// fasthttp drops some broken connections without a call to any handler.
	c.lapse = time.AfterFunc(b.timeout+time.Second, func() {
		if b.coming.CompareAndDelete(h, c) {
			b.count.Add(-1)
			b.shares.Return(c.sender, c.bytes)
		}
	})
	b.drop(b.arrived(h))
	b.count.Add(1)
	b.coming.Store(h, c)
	return config
}

// senderOf tells apart keys, and the fleets in /v1/envs/ENV/fleets/FLEET.
func (b *Bodies) senderOf(h *fasthttp.RequestHeader) uint64 {
	var sum maphash.Hash
	sum.SetSeed(b.seed)
	_, _ = sum.Write(h.Peek("Authorization")) // a hash takes every write
	segments := segmentsOf(h)
	for _, segment := range segments[:min(5, len(segments))] {
		_, _ = sum.WriteString("/" + segment)
	}
	return sum.Sum64()
}

func (b *Bodies) arrived(h *fasthttp.RequestHeader) *claim {
	found, ok := b.coming.LoadAndDelete(h)
	if !ok {
		return nil
	}
	b.count.Add(-1)
	c := found.(*claim)
	c.lapse.Stop()
	return c
}

func (b *Bodies) drop(c *claim) {
	if c != nil {
		b.shares.Return(c.sender, c.bytes)
	}
}

// Answer calls a handler, and counts the request's body until it returns.
func (b *Bodies) Answer(ctx *fasthttp.RequestCtx, handle fasthttp.RequestHandler) {
	if b.count.Load() > 0 {
		if c := b.arrived(&ctx.Request.Header); c != nil {
			// Only now is the length known of a body that came in chunks.
			unused := max(0, c.bytes-len(ctx.Request.Body()))
			b.shares.Return(c.sender, unused)
			c.bytes -= unused
			defer b.drop(c)
			defer ctx.Request.ReleaseBody(SmallBody) // or a stream would keep it
		}
	}
	handle(ctx)
}

// Abandon is for the server's ErrorHandler. It reports whether there was no room for the request's body.
func (b *Bodies) Abandon(ctx *fasthttp.RequestCtx) (noRoom bool) {
	c := b.arrived(&ctx.Request.Header)
	b.drop(c)
	return c != nil && c.bytes == 0
}
