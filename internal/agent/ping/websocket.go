package ping

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/netip"
	"time"

	"github.com/coder/websocket"
)

func newWebServer(l limits) *http.Server {
	limiter := newLimiter(l)
	echo := func(w http.ResponseWriter, r *http.Request) {
		from, _ := netip.ParseAddrPort(r.RemoteAddr) // that of a TCP connection
		echoMessages(w, r, func() bool { return limiter.allow(from.Addr()) })
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /ws", echo)
	routes.HandleFunc("GET /{$}", echo)
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 16 << 10,
		ErrorLog: log.New(io.Discard, "", 0), // strangers must not fill the agent's log
	}
	server.SetKeepAlivesEnabled(false)
	return server
}

func echoMessages(w http.ResponseWriter, r *http.Request, allow func() bool) {
	if !allow() {
		http.Error(w, "too many pings; try again in a few seconds", http.StatusTooManyRequests)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		// Any origin will do: a game's page is served from elsewhere, and the echo knows no secret.
		InsecureSkipVerify: true,
		OnPingReceived:     func(context.Context, []byte) bool { return allow() },
	})
	if err != nil {
		return // Accept has told the client
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxBytes)
	// The listener ends the connection when its time is up.
	for ctx := context.Background(); ; {
		kind, message, err := conn.Read(ctx)
		if err != nil {
			return
		}
		if !allow() {
			_ = conn.Close(websocket.StatusTryAgainLater, "too many pings")
			return
		}
		if conn.Write(ctx, kind, message) != nil {
			return
		}
	}
}
