package store

import (
	"context"
	"iter"

	"github.com/redis/go-redis/v9"
)

// Pages runs a script whose first argument is a cursor, and whose outcome starts with the next, until that is "0" again.
// It yields the rest of each outcome. An error is the last thing that it yields.
func (s *Store) Pages(ctx context.Context, script *Script, fleet Fleet, args ...any) iter.Seq2[Reply, error] {
	return func(yield func(Reply, error) bool) {
		for cursor := "0"; ; {
			reply, err := s.Do(ctx, script, fleet, append([]any{cursor}, args...)...)
			if err != nil {
				yield(nil, err)
				return
			}
			if cursor = reply.String(0); !yield(reply[1:], nil) || cursor == "0" {
				return
			}
		}
	}
}

// ScanRooms returns about count of a fleet's rooms, as names and records in turn, and the
// next cursor, which is 0 at first and at the end. Only a script checks the fleet's format,
// so one must have run before.
func (s *Store) ScanRooms(ctx context.Context, fleet Fleet, cursor uint64, count int64) (rooms []string, next uint64, err error) {
	err = s.read(ctx, fleet, func(ctx context.Context, client *redis.Client) error {
		rooms, next, err = client.HScan(ctx, fleet.prefix()+"rooms", cursor, "", count).Result()
		return err
	})
	return rooms, next, err
}

// StampsAndCounts returns the stamp under each field, and the number of rooms of each instance.
func (s *Store) StampsAndCounts(ctx context.Context, fleet Fleet, fields, instances []string) (stamps, counts Reply, err error) {
	err = s.read(ctx, fleet, func(ctx context.Context, client *redis.Client) error {
		pipe := client.Pipeline()
		get := func(key string, fields []string) *redis.SliceCmd {
			if len(fields) == 0 {
				return new(redis.SliceCmd)
			}
			return pipe.HMGet(ctx, fleet.prefix()+key, fields...)
		}
		beats, rooms := get("beats", fields), get("instances", instances)
		_, err := pipe.Exec(ctx)
		stamps, counts = beats.Val(), rooms.Val()
		return err
	})
	return stamps, counts, err
}

// read gives plain commands the master, the time limit, the retries and the errors of a script.
func (s *Store) read(ctx context.Context, fleet Fleet, commands func(context.Context, *redis.Client) error) error {
	call, cancel := bounded(ctx)
	defer cancel()
	err := s.onMaster(call, fleet, func(m *master) error { return commands(call, m.client) })
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return s.judge("scan_rooms", err)
}
