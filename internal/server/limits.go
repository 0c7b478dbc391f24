package server

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

const (
	usualConnections = 50_000
	usualStreams     = 1000
	usualPublicLists = 300
	// mostSpare is how many connections over the limit are being answered at a time.
	mostSpare = 512
)

// Limits bound what clients can take of a front end. A 0 stands for the default.
type Limits struct {
	// Connections is by default what fits the limit on open files.
	Connections int
	Streams     int
	// KeyRate is the requests a second of each key. By default there is no limit.
	KeyRate int
	// PublicListsPerMinute is for each address.
	PublicListsPerMinute int

	// requestTime is how long a TLS handshake may take, and a request from its first byte to its last.
	requestTime time.Duration
	// workTime is how long a request may then take to be answered, beside what it asks to wait.
	workTime time.Duration
	// bodyBytes is the room for large request bodies.
	bodyBytes int
	spare     int
}

func (l Limits) check() error {
	count := func(flag string, n int) error {
		if err := limits.CheckRange(int64(n), 0, math.MaxInt32/4); err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
		return nil
	}
	return cmp.Or(count("max-connections", l.Connections), count("max-streams", l.Streams), count("key-rate-limit", l.KeyRate),
		count("public-lists-per-minute", l.PublicListsPerMinute))
}

// withDefaults leaves a quarter of the files to Redis, builds and webhooks.
func (l Limits) withDefaults(files int, log zerolog.Logger) Limits {
	l.spare = cmp.Or(l.spare, min(mostSpare, files/8))
	fits := max(1, files/4*3-l.spare)
	if l.Connections > fits {
		log.Warn().Msgf("--max-connections is %d, but the limit of %d open files leaves room for %d; raise it with ulimit -n", l.Connections, files, fits)
	}
	l.Connections = cmp.Or(l.Connections, min(usualConnections, fits))
	l.Streams = cmp.Or(l.Streams, min(usualStreams, max(1, l.Connections/4)))
	l.PublicListsPerMinute = cmp.Or(l.PublicListsPerMinute, usualPublicLists)
	l.requestTime = cmp.Or(l.requestTime, 10*time.Second)
	l.workTime = cmp.Or(l.workTime, 15*time.Second)
	l.bodyBytes = cmp.Or(l.bodyBytes, 128<<20)
	return l
}

// waits is how many requests may be held until something happens.
func (l Limits) waits() int { return max(1, l.Connections/2) }

// OpenConnections returns how many connections count against the limit now.
func (s *Server) OpenConnections() int { return int(s.listener.open.Load()) }

// RefusedConnections returns how many connections came over the limit.
func (s *Server) RefusedConnections() uint64 { return s.listener.refused.Load() }

// OpenStreams returns how many replies stay open now.
func (s *Server) OpenStreams() int { return s.streams.Count() }

// OpenWaits returns how many requests are held until something happens.
func (s *Server) OpenWaits() int { return s.waits.Count() }

// BodyBytes returns the size of the large request bodies under way.
func (s *Server) BodyBytes() int { return s.bodies.Bytes() }
