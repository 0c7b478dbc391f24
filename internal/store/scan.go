package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// These read with plain commands, which cost Redis less than a script. Only a script checks the
// fleet's format, so one must have run before a record is read.

// ScanHash returns about count fields of a hash that start with a prefix, as names and values in turn;
// and the next cursor, which is 0 at first and at the end.
func (s *Store) ScanHash(ctx context.Context, fleet Fleet, key, prefix string, cursor uint64, count int) (pairs []string, next uint64, err error) {
	if prefix != "" {
		prefix += "*"
	}
	err = s.read(ctx, "scan_hash", fleet, func(ctx context.Context, client *redis.Client) error {
		pairs, next, err = client.HScan(ctx, fleet.prefix()+key, cursor, prefix, int64(count)).Result()
		return err
	})
	return pairs, next, err
}

// Entries returns up to count entries of a stream, oldest first, between two bounds of XRANGE.
func (s *Store) Entries(ctx context.Context, fleet Fleet, key, from, to string, count int) ([]Entry, error) {
	return s.entries(ctx, fleet, "xrange", fleet.prefix()+key, from, to, "count", count)
}

// EntriesBack returns up to count entries of a stream, newest first, from an id or "+".
func (s *Store) EntriesBack(ctx context.Context, fleet Fleet, key, from string, count int) ([]Entry, error) {
	return s.entries(ctx, fleet, "xrevrange", fleet.prefix()+key, from, "-", "count", count)
}

// go-redis's own commands would lose the order of an entry's values.
func (s *Store) entries(ctx context.Context, fleet Fleet, command ...any) (entries []Entry, err error) {
	// Any viewer may ask for the audit log, as often as they like.
	release, err := s.limiter.take(ctx, "read_stream", fleet, s.Caller.Stranger)
	if err != nil {
		return nil, err
	}
	defer release()
	var list []any
	if err := s.read(ctx, "read_stream", fleet, func(ctx context.Context, client *redis.Client) error {
		list, err = client.Do(ctx, command...).Slice()
		return err
	}); err != nil {
		return nil, err
	}
	if err := decode(list, &entries); err != nil {
		return nil, misshapen("a stream", err)
	}
	return entries, nil
}

// Fields asks for some fields of a hash.
type Fields struct {
	Key   string
	Names []string
}

// ReadFields returns the values of each list of fields, with "" for one that is not there.
func (s *Store) ReadFields(ctx context.Context, fleet Fleet, wanted ...Fields) ([][]string, error) {
	commands := make([]*redis.SliceCmd, len(wanted))
	if err := s.read(ctx, "read_fields", fleet, func(ctx context.Context, client *redis.Client) error {
		pipe := client.Pipeline()
		for i, fields := range wanted {
			if commands[i] = new(redis.SliceCmd); len(fields.Names) > 0 {
				commands[i] = pipe.HMGet(ctx, fleet.prefix()+fields.Key, fields.Names...)
			}
		}
		_, err := pipe.Exec(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	values := make([][]string, len(wanted))
	for i, command := range commands {
		values[i] = make([]string, len(command.Val()))
		for j, value := range command.Val() {
			values[i][j], _ = value.(string)
		}
	}
	return values, nil
}

// read gives plain commands the master, the time limit, the retries and the errors of a script.
func (s *Store) read(ctx context.Context, name string, fleet Fleet, commands func(context.Context, *redis.Client) error) error {
	call, cancel := bounded(ctx)
	defer cancel()
	err := s.onMaster(call, fleet, func(m *master) error { return commands(call, m.client) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.judge(name, err)
}
