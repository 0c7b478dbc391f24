package agones

import (
	"context"
	"net/http"

	"connectrpc.com/connect"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
)

// The paths of Agones's three services.
const (
	stable = "/agones.dev.sdk.SDK/"
	alpha  = "/agones.dev.sdk.alpha.SDK/"
	beta   = "/agones.dev.sdk.beta.SDK/"
)

const mostRequestBytes = 2 << 20

// routes has each method over gRPC, and over REST.
func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	both(mux, stable+"Ready", "POST /ready", locked(s, s.ready))
	both(mux, stable+"Allocate", "POST /allocate", locked(s, s.allocate))
	both(mux, stable+"Reserve", "POST /reserve", locked(s, s.reserve))
	both(mux, stable+"Shutdown", "POST /shutdown", locked(s, s.shutdown))
	both(mux, stable+"GetGameServer", "GET /gameserver", locked(s, s.gameServer))
	both(mux, stable+"SetLabel", "PUT /metadata/label", locked(s, s.setLabel))
	both(mux, stable+"SetAnnotation", "PUT /metadata/annotation", locked(s, s.setAnnotation))
	mux.Handle(stable+"Health", connect.NewClientStreamHandler(stable+"Health", s.takePings))
	mux.HandleFunc("POST /health", s.takePingsOverREST)
	mux.Handle(stable+"WatchGameServer", connect.NewServerStreamHandler(stable+"WatchGameServer", s.watchOverGRPC))
	mux.HandleFunc("GET /watch/gameserver", s.watchOverREST)

	both(mux, alpha+"PlayerConnect", "POST /alpha/player/connect", locked(s, s.playerConnect))
	both(mux, alpha+"PlayerDisconnect", "POST /alpha/player/disconnect", locked(s, s.playerDisconnect))
	both(mux, alpha+"SetPlayerCapacity", "PUT /alpha/player/capacity", locked(s, s.setPlayerCapacity))
	both(mux, alpha+"GetPlayerCapacity", "GET /alpha/player/capacity", locked(s, s.playerCapacity))
	both(mux, alpha+"GetPlayerCount", "GET /alpha/player/count", locked(s, s.playerCount))
	both(mux, alpha+"GetConnectedPlayers", "GET /alpha/player/connected", locked(s, s.connectedPlayers))
	both(mux, alpha+"IsPlayerConnected", "GET /alpha/player/connected/{name}", locked(s, s.isConnected))
	// Unreal's plugin asks for the players with a placeholder that it forgot to fill.
	mux.Handle("GET /alpha/player/connected/%7B0%7D", rest(locked(s, s.connectedPlayers)))

	// Counters and lists began in the beta service, and are in the stable one too.
	for service, prefix := range map[string]string{beta: "/v1beta1", stable: ""} {
		both(mux, service+"GetCounter", "GET "+prefix+"/counters/{name}", locked(s, s.getCounter))
		both(mux, service+"GetList", "GET "+prefix+"/lists/{name}", locked(s, s.getList))
		grpc(mux, service+"UpdateCounter", locked(s, s.updateCounter))
		grpc(mux, service+"UpdateList", locked(s, s.updateList))
		grpc(mux, service+"AddListValue", locked(s, s.addValue))
		grpc(mux, service+"RemoveListValue", locked(s, s.removeValue))
		mux.Handle("PATCH "+prefix+"/counters/{name}", rest(locked(s, s.patchCounter)))
		mux.HandleFunc("PATCH "+prefix+"/lists/{name}", s.patchList)
		mux.Handle("POST "+prefix+"/lists/{name}", rest(locked(s, s.changeValue)))
	}
	return mux
}

func both[In, Out any](mux *http.ServeMux, method, pattern string, call func(*In) (*Out, error)) {
	grpc(mux, method, call)
	mux.Handle(pattern, rest(call))
}

func grpc[In, Out any](mux *http.ServeMux, method string, call func(*In) (*Out, error)) {
	handle := func(_ context.Context, in *In) (*Out, error) { return call(in) }
	mux.Handle(method, connect.NewUnaryHandlerSimple(method, handle, connect.WithReadMaxBytes(mostRequestBytes)))
}

func (s *Server) takePings(_ context.Context, pings *connect.ClientStream[pb.Empty]) (*connect.Response[pb.Empty], error) {
	for pings.Receive() {
		s.ping()
	}
	return connect.NewResponse(new(pb.Empty)), pings.Err()
}
