package store

import (
	"context"
	"net"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// embedded is the store inside this process.
type embedded struct {
	redis *miniredis.Miniredis
	// persister is nil when there is no data folder.
	persister *persister
}

func openEmbedded(opts Options) (e *embedded, err error) {
	e = &embedded{redis: miniredis.NewMiniRedis()}
	if opts.DataDir != "" {
		if e.persister, err = openPersister(e.redis, opts.DataDir, opts.Log); err != nil {
			e.redis.Close()
			return nil, err
		}
	}
	return e, nil
}

func (e *embedded) dial(context.Context, string, string) (net.Conn, error) {
	if e.persister != nil {
		return e.persister.dial(), nil
	}
	return e.redis.Dial()
}

func (e *embedded) close() error {
	defer e.redis.Close()
	if e.persister != nil {
		return e.persister.close()
	}
	return nil
}

func (s *Store) sendEmbedded(ctx context.Context, commands []*redis.Cmd, durable bool) error {
	ran := false
	for _, command := range commands {
		ran = s.client.Process(ctx, command) == nil || ran
	}
	// A second run writes nothing, but answers for the first, so it waits too.
	if ran && durable && s.embedded.persister != nil {
		return s.client.Do(ctx, syncCommand).Err()
	}
	return nil
}
