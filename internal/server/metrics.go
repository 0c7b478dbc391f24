package server

import (
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/server/metrics"
)

// load returns what reads how near the server is to its limits.
func (s *Server) load(keys *auth.Keyring, within Limits) func() metrics.Load {
	return func() metrics.Load {
		return metrics.Load{
			Connections: s.OpenConnections(), MostConnections: within.Connections, RefusedConnections: s.RefusedConnections(),
			Streams: s.OpenStreams(), MostStreams: within.Streams,
			Waits: s.OpenWaits(), BodyBytes: s.BodyBytes(), RateLimited: keys.RateLimited(),
		}
	}
}
