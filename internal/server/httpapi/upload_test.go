package httpapi

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/store"
)

const hastyTimeout = time.Second

// hastyServer gives a whole request or reply a second. It returns a way to send a request's head.
func hastyServer(t *testing.T, stall time.Duration) func(method, path string, length int) net.Conn {
	st, err := store.Open(t.Context(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	registry := rooms.New(st)
	keys := auth.New(st)
	t.Cleanup(func() { registry.Close() })
	keys.SetAdminKey("key")
	files, _ := builds.Open(t.TempDir())
	a := New(Parts{Registry: registry, Keys: keys, Builds: files, Streams: httpio.NewStreams(zerolog.Nop()), Uploads: httpio.NewUploads(zerolog.Nop())})
	a.uploads.Stall = stall
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go (&fasthttp.Server{Handler: a.Handle, HeaderReceived: httpio.Hold(Upload), ReadTimeout: hastyTimeout, WriteTimeout: hastyTimeout}).Serve(listener)
	return func(method, path string, length int) net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		conn.SetDeadline(time.Now().Add(time.Minute))
		fmt.Fprintf(conn, "%s /v1/envs/dev/fleets/arena/%s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer key\r\nContent-Length: %d\r\n\r\n", method, path, length)
		return conn
	}
}

func readReply(t *testing.T, conn net.Conn, status int) []byte {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		t.Fatalf("got %d %.200q, %v", response.StatusCode, body, err)
	}
	return body
}

func TestBuildMayTakeLongerThanAnyOtherRequest(t *testing.T) {
	t.Parallel()
	const size = 32 << 20 // more than sockets buffer
	var build bytes.Buffer
	w := tar.NewWriter(&build)
	w.WriteHeader(&tar.Header{Name: "data", Size: size})
	w.Write(make([]byte, size))
	w.Close()
	send := hastyServer(t, time.Minute)

	up := send("POST", "builds", build.Len())
	time.Sleep(2 * hastyTimeout)
	up.Write(build.Bytes())
	readReply(t, up, 201)

	down := send("GET", fmt.Sprintf("builds/%x", sha256.Sum256(build.Bytes())), 0)
	time.Sleep(2 * hastyTimeout)
	if !bytes.Equal(readReply(t, down, 200), build.Bytes()) {
		t.Fatal("other bytes came back")
	}
}

func TestUploadThatStallsIsEnded(t *testing.T) {
	t.Parallel()
	if reply := readReply(t, hastyServer(t, time.Second)("POST", "builds", 1024), 400); !bytes.Contains(reply, []byte("stopped coming")) {
		t.Fatalf("got %s", reply)
	}
}
