package httpapi

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// serverTimeout is what the rig's server allows for reading a request, and for writing a whole reply.
const serverTimeout = 15 * time.Second

// streamRig is an API under synctest's clock, with no store. Its clients connect through pipes, which
// buffer nothing, so a write blocks as soon as its client stops reading.
type streamRig struct {
	*API
	t      *testing.T
	server *fasthttp.Server
}

func withStreamRig(t *testing.T, test func(*testing.T, *streamRig)) {
	synctest.Test(t, func(t *testing.T) {
		keys := auth.New(nil)
		keys.SetAdminKey("key")
		r := &streamRig{API: New(Parts{Keys: keys, Streams: httpio.NewStreams(zerolog.Nop())}), t: t}
		r.feeds.events = noEvents
		// The Date header comes from a goroutine that never ends.
		r.server = &fasthttp.Server{
			Handler: r.Handle, Logger: new(zerolog.Nop()), NoDefaultDate: true, ReadTimeout: serverTimeout, WriteTimeout: serverTimeout,
		}
		t.Cleanup(func() {
			r.streams.End()
			r.pass(time.Minute)
		})
		test(t, r)
	})
}

// ask returns the status of a request for a stream, its body, and its connection.
func (r *streamRig) ask(method string) (int, io.Reader, net.Conn) {
	r.t.Helper()
	conn, served := net.Pipe()
	go r.server.ServeConn(served)
	r.t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Hour))
	fmt.Fprint(conn, method, " /v1/envs/dev/fleets/arena/events HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer key\r\nAccept: text/event-stream\r\n\r\n")
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // it ends with conn
	if err != nil {
		r.t.Fatal(err)
	}
	return reply.StatusCode, reply.Body, conn
}

// pass moves the clock on, and lets all that is then due happen.
func (r *streamRig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// wantNoStreamsAfter fails unless all streams, and the polling for them, have ended by then.
func (r *streamRig) wantNoStreamsAfter(d time.Duration) {
	r.t.Helper()
	r.pass(d)
	r.feeds.mu.Lock()
	defer r.feeds.mu.Unlock()
	if r.streams.Count() > 0 || len(r.feeds.waiting) > 0 {
		r.t.Fatalf("%d streams are open, and %d fleets are polled", r.streams.Count(), len(r.feeds.waiting))
	}
}

func noEvents(context.Context, store.Fleet, string, int) (api.EventPage, error) {
	return api.EventPage{}, nil
}

func endlessEvents(context.Context, store.Fleet, string, int) (api.EventPage, error) {
	return api.EventPage{Events: []api.Event{{ID: "1-0"}}, NextCursor: new("1-0")}, nil
}

func TestStreamOverTheLimitIsRefusedUntilAClientLeaves(t *testing.T) {
	withStreamRig(t, func(t *testing.T, r *streamRig) {
		r.streams.Most = 1
		r.ask("HEAD")
		r.wantNoStreamsAfter(pollEvery)
		first, body, conn := r.ask("GET")
		io.CopyN(io.Discard, body, int64(len(opening)))
		second, _, _ := r.ask("GET")
		conn.Close()
		r.wantNoStreamsAfter(pollEvery)
		if third, _, _ := r.ask("GET"); first != 200 || second != 503 || third != 200 {
			t.Fatal(first, second, third)
		}
	})
}

func TestIdleStreamIsKeptAlivePastTheServersTimeouts(t *testing.T) {
	withStreamRig(t, func(t *testing.T, r *streamRig) {
		_, body, conn := r.ask("GET")
		conn.SetDeadline(time.Now().Add(time.Minute + time.Second))
		want := opening + strings.Repeat(keepAlive, 6)
		if got, err := io.ReadAll(io.LimitReader(body, int64(len(want)))); string(got) != want {
			t.Fatalf("a minute brought %q, %v", got, err)
		}
	})
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	withStreamRig(t, func(t *testing.T, r *streamRig) {
		r.feeds.events = endlessEvents
		r.ask("GET")
		if r.pass(r.streams.Stall - time.Second); r.streams.Count() != 1 {
			t.Fatal("it was dropped before its time was up")
		}
		r.wantNoStreamsAfter(time.Second)
	})
}

func TestClientThatStopsReadingDoesNotHoldUpShutdown(t *testing.T) {
	withStreamRig(t, func(_ *testing.T, r *streamRig) {
		r.feeds.events = endlessEvents
		r.ask("GET")
		synctest.Wait() // the server is now stuck in a write
		r.streams.End()
		r.wantNoStreamsAfter(time.Second)
	})
}

func TestPanicEndsTheStreamAndNotTheServer(t *testing.T) {
	withStreamRig(t, func(t *testing.T, r *streamRig) {
		r.feeds.events = func(_ context.Context, _ store.Fleet, after string, _ int) (api.EventPage, error) {
			if after != "" {
				panic("in the polling")
			}
			return api.EventPage{Events: []api.Event{{ID: "1-0"}}}, nil
		}
		_, body, _ := r.ask("GET")
		if got, err := io.ReadAll(body); err != nil || !strings.Contains(string(got), "id: 1-0") {
			t.Errorf("got %q, %v", got, err)
		}
		r.wantNoStreamsAfter(pollEvery)

		flow, _ := r.streams.Open(new(fasthttp.RequestCtx))
		withoutConn := &stream{Flow: flow}
		withoutConn.unsent.WriteString(opening)
		if _, err := withoutConn.Read(make([]byte, 1)); err == nil {
			t.Error("a panic in the writer gave no error")
		}
	})
}

func TestOneReadServesEachStreamFromWhereItIs(t *testing.T) {
	var fleet store.Fleet
	streams := map[string]chan batch{}
	f := &feeds{waiting: map[store.Fleet]map[chan<- batch]string{fleet: {}}}
	join := func(after string) {
		streams[after] = make(chan batch, 1)
		f.await(fleet, after, streams[after])
	}
	for _, after := range []string{"10", "9-2", "9-10", "10-1"} {
		join(after)
	}
	from, _ := f.earliest(fleet)
	join("9-1")
	f.share(fleet, from, batch{frames: []frame{{id: "9-10"}, {id: "10-0"}, {id: "10-1"}}})

	for after, want := range map[string]int{"9-1": 0, "9-2": 3, "9-10": 2, "10": 1, "10-1": 0} {
		var got batch
		if len(streams[after]) > 0 {
			got = <-streams[after]
		}
		if _, waits := f.waiting[fleet][streams[after]]; len(got.frames) != want || waits != (want == 0) {
			t.Errorf("after %s: got %d events, want %d; still waiting: %v", after, len(got.frames), want, waits)
		}
	}
}
