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
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry"
	"github.com/usher-rooms/usher/registry/api"
)

// streamRig is an API on a port of its own, with limits and events that a test chooses.
type streamRig struct {
	*API
	t       *testing.T
	server  *fasthttp.Server
	address string
}

func newStreamRig(t *testing.T, adjust func(*streamRig)) *streamRig {
	t.Parallel()
	st, err := store.Open(t.Context(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	rooms, _ := registry.Open(store.Give(t.Context(), st), registry.Options{})
	keys := auth.New(st)
	keys.SetAdminKey("key")
	r := &streamRig{API: New(Parts{Registry: rooms, Keys: keys, Streams: httpio.NewStreams(zerolog.Nop())}), t: t, address: listener.Addr().String()}
	r.server = &fasthttp.Server{Handler: r.Handle, Logger: new(zerolog.Nop())}
	adjust(r)
	go r.server.Serve(listener)
	t.Cleanup(func() {
		r.streams.End()
		listener.Close()
		rooms.Close()
	})
	return r
}

// ask returns the status of a request for a stream, its body, and its connection.
func (r *streamRig) ask(method string) (int, *bufio.Reader, net.Conn) {
	r.t.Helper()
	conn, err := net.Dial("tcp", r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprint(conn, method, " /v1/envs/dev/fleets/arena/events HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer key\r\nAccept: text/event-stream\r\n\r\n")
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // it ends with conn
	if err != nil {
		r.t.Fatal(err)
	}
	return reply.StatusCode, bufio.NewReader(reply.Body), conn
}

func (r *streamRig) awaitNoStreams() {
	r.t.Helper()
	testenv.Eventually(r.t, "the streams and their polling to end", func() bool {
		r.feeds.mu.Lock()
		defer r.feeds.mu.Unlock()
		return r.streams.Count() == 0 && len(r.feeds.waiting) == 0
	})
}

func endlessEvents(context.Context, registry.Fleet, string, int) (api.EventPage, error) {
	return api.EventPage{Events: []api.Event{{ID: "1-0", Reason: strings.Repeat("x", 1<<20)}}, NextCursor: new("1-0")}, nil
}

func TestStreamOverTheLimitIsRefusedUntilAClientLeaves(t *testing.T) {
	r := newStreamRig(t, func(r *streamRig) { r.streams.Most, r.pace.quiet = 1, time.Hour })
	r.ask("HEAD")
	r.awaitNoStreams()
	first, _, conn := r.ask("GET")
	second, _, _ := r.ask("GET")
	conn.Close()
	r.awaitNoStreams()
	if third, _, _ := r.ask("GET"); first != 200 || second != 503 || third != 200 {
		t.Fatal(first, second, third)
	}
}

func TestIdleStreamIsKeptAlivePastTheServersTimeouts(t *testing.T) {
	r := newStreamRig(t, func(r *streamRig) {
		r.pace.quiet, r.pace.checkEvery = 100*time.Millisecond, 100*time.Millisecond
		r.server.ReadTimeout, r.server.WriteTimeout = 2*time.Second, 2*time.Second
	})
	_, body, _ := r.ask("GET")
	want := opening + strings.Repeat(keepAlive, 25)
	if got, err := io.ReadAll(io.LimitReader(body, int64(len(want)))); string(got) != want {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestClientThatStopsReadingIsDropped(t *testing.T) {
	r := newStreamRig(t, func(r *streamRig) { r.feeds.events, r.streams.Stall = endlessEvents, 100*time.Millisecond })
	r.ask("GET")
	r.awaitNoStreams()
}

func TestClientThatStopsReadingDoesNotHoldUpShutdown(t *testing.T) {
	r := newStreamRig(t, func(r *streamRig) { r.feeds.events, r.streams.Stall = endlessEvents, time.Hour })
	r.ask("GET")
	time.Sleep(500 * time.Millisecond) // for the socket to fill; if it has not, the test is only weaker
	r.streams.End()
	r.awaitNoStreams()
}

func TestPanicEndsTheStreamAndNotTheServer(t *testing.T) {
	r := newStreamRig(t, func(r *streamRig) {
		r.feeds.events = func(_ context.Context, _ registry.Fleet, after string, _ int) (api.EventPage, error) {
			if after != "" {
				panic("in the polling")
			}
			return api.EventPage{Events: []api.Event{{ID: "1-0"}}}, nil
		}
	})
	_, body, _ := r.ask("GET")
	if got, err := io.ReadAll(body); err != nil || !strings.Contains(string(got), "id: 1-0") {
		t.Errorf("got %q, %v", got, err)
	}
	r.awaitNoStreams()

	flow, _ := r.streams.Open(new(fasthttp.RequestCtx))
	withoutConn := &stream{Flow: flow}
	withoutConn.unsent.WriteString(opening)
	if _, err := withoutConn.Read(make([]byte, 1)); err == nil {
		t.Error("a panic in the writer gave no error")
	}
}

func TestOneReadServesEachStreamFromWhereItIs(t *testing.T) {
	var fleet registry.Fleet
	streams := map[string]chan batch{}
	f := &feeds{waiting: map[registry.Fleet]map[chan<- batch]string{fleet: {}}}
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
