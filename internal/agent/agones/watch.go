package agones

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"github.com/coder/websocket"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
)

// watchBacklog is how many changes wait for a watcher.
const watchBacklog = 64

// watch sends the game server as it is, and after each change, until ctx ends or a send fails.
func (s *Server) watch(ctx context.Context, send func(*pb.GameServer) error) {
	changes := make(chan *pb.GameServer, watchBacklog)
	s.mu.Lock()
	changes <- s.shown
	s.watchers[changes] = struct{}{}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, changes)
	}()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-changes:
			if send(now) != nil {
				return
			}
		}
	}
}

func (s *Server) watchOverGRPC(ctx context.Context, _ *connect.Request[pb.Empty], stream *connect.ServerStream[pb.GameServer]) error {
	s.watch(ctx, stream.Send)
	return nil
}

// watchOverREST sends a line for each change, or over a WebSocket a message.
func (s *Server) watchOverREST(w http.ResponseWriter, r *http.Request) {
	event := func(now *pb.GameServer) []byte { return slices.Concat([]byte(`{"result":`), encode(now), []byte("}")) }
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		w.Header().Set("Content-Type", "application/json")
		s.watch(r.Context(), func(now *pb.GameServer) error {
			_, _ = w.Write(append(event(now), '\n')) // the flush fails too
			return http.NewResponseController(w).Flush()
		})
		return
	}
	// Who calls is known from the connection, and engines send origins of their own.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // its peer has gone
	ctx := socket.CloseRead(r.Context())
	s.watch(ctx, func(now *pb.GameServer) error { return socket.Write(ctx, websocket.MessageText, event(now)) })
}
