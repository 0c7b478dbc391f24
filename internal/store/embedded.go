package store

import (
	"context"
	"net"

	"github.com/alicebob/miniredis/v2"
)

// embedded is the store inside this process.
type embedded struct{ redis *miniredis.Miniredis }

func openEmbedded(Options) (*embedded, error) { return &embedded{miniredis.NewMiniRedis()}, nil }

func (e *embedded) dial(context.Context, string, string) (net.Conn, error) { return e.redis.Dial() }

func (e *embedded) close() error {
	e.redis.Close()
	return nil
}

func (s *Store) sendEmbedded(ctx context.Context, _ *Script, args []any) (Reply, error) {
	return s.client.Do(ctx, args...).Slice()
}
