package ping

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func dial(t *testing.T, address string) (*websocket.Conn, error) {
	//nolint:bodyclose // the connection owns the body
	conn, _, err := websocket.Dial(t.Context(), "ws://"+address, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://game.example"}}})
	if err == nil {
		t.Cleanup(func() { conn.CloseNow() })
	}
	return conn, err
}

// awaitEnd returns the status with which the echo hung up, and -1 for none.
func awaitEnd(t *testing.T, conn *websocket.Conn) websocket.StatusCode {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second) // less than the default lifetime
	defer cancel()
	_, message, err := conn.Read(ctx)
	if err == nil || ctx.Err() != nil {
		t.Fatalf("the connection went on: %q, %v", message, err)
	}
	return websocket.CloseStatus(err)
}

func TestMessagesOfUpTo64BytesComeBackWithTheirTypeFromAnyOrigin(t *testing.T) {
	_, address := start(t, defaultLimits)
	for _, path := range []string{"/", "/ws"} {
		conn, err := dial(t, address+path)
		must.Do(t, err)
		full := strings.Repeat("x", 64)
		for _, kind := range []websocket.MessageType{websocket.MessageText, websocket.MessageBinary} {
			must.Do(t, conn.Write(t.Context(), kind, []byte(full)))
			if gotKind, got, err := conn.Read(t.Context()); gotKind != kind || string(got) != full {
				t.Fatalf("got %v %q, %v", gotKind, got, err)
			}
		}
		must.Do(t, conn.Write(t.Context(), websocket.MessageText, []byte(full+"x")))
		if status := awaitEnd(t, conn); status != websocket.StatusMessageTooBig {
			t.Fatalf("got %v", status)
		}
	}
}

func TestMessagePastTheLimitEndsTheConnection(t *testing.T) {
	l := defaultLimits
	l.sourceRate, l.sourceBurst = 0, 1 // the handshake takes it
	_, address := start(t, l)
	conn, err := dial(t, address)
	must.Do(t, err)
	must.Do(t, conn.Write(t.Context(), websocket.MessageText, []byte("a")))
	if status := awaitEnd(t, conn); status != websocket.StatusTryAgainLater {
		t.Fatalf("got %v", status)
	}
	if _, err := dial(t, address); err == nil || !strings.Contains(err.Error(), "429") {
		t.Fatalf("got %v", err)
	}
}

func TestConnectionPastTheLimitIsRefusedUntilOneLeaves(t *testing.T) {
	bySource, inTotal := defaultLimits, defaultLimits
	bySource.sourceConns, inTotal.totalConns = 1, 1
	for _, l := range []limits{bySource, inTotal} {
		l.lifetime = time.Hour
		_, address := start(t, l)
		first, err := dial(t, address)
		must.Do(t, err)
		if _, err := dial(t, address); err == nil {
			t.Fatal("a second connection was taken")
		}
		first.CloseNow()
		testenv.Eventually(t, "the place to be free", func() bool {
			_, err := dial(t, address)
			return err == nil
		})
	}
}

func TestConnectionEndsWithItsLifetime(t *testing.T) {
	l := defaultLimits
	l.lifetime = 500 * time.Millisecond
	_, address := start(t, l)
	var conn *websocket.Conn
	testenv.Eventually(t, "a connection", func() bool {
		conn, _ = dial(t, address)
		return conn != nil
	})
	awaitEnd(t, conn)
}

func TestCloseHangsUpOnClients(t *testing.T) {
	e, address := start(t, defaultLimits)
	conn, err := dial(t, address)
	must.Do(t, err)
	must.Do(t, e.Close())
	awaitEnd(t, conn)
}
