package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/lua"
	"github.com/usher-rooms/usher/registry/api"
)

// Script is one operation.
type Script struct {
	name    string
	durable bool
	// linked returns the source and its hash. The same binary is also started for each game server,
	// which must not wait for every script to be joined.
	linked func() (source, sha string)
}

// NewScript returns the operation in lua/NAME.lua.
func NewScript(name string) *Script {
	return &Script{name: name, linked: sync.OnceValues(func() (string, string) {
		source := lua.Source(name)
		return source, redis.NewScript(source).Hash()
	})}
}

// NewDurableScript is [NewScript] for an operation whose writes no beat can
// rebuild. Where Redis has replicas, its answer waits for one of them.
func NewDurableScript(name string) *Script {
	script := NewScript(name)
	script.durable = true
	return script
}

// Run runs a fleet's script. Its error is an [*api.Error], or the context's.
func (s *Store) Run(ctx context.Context, script *Script, fleet Fleet, args ...any) (Reply, error) {
	endTurn, err := s.turns.take(ctx, script, fleet)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	reply, err := s.call(ctx, script, fleet, false, args)
	if err != nil && strings.Contains(err.Error(), "USHER_UNLISTED") {
		if err := s.list(ctx, fleet); err != nil {
			return nil, err
		}
		reply, err = s.call(ctx, script, fleet, true, args)
	}
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, s.judge(script.name, err)
}

// Do is [Store.Run] for a script whose reply starts with "ok" or an error code.
// It returns the rest of the reply, or the refusal as an error.
func (s *Store) Do(ctx context.Context, script *Script, fleet Fleet, args ...any) (Reply, error) {
	for {
		reply, err := s.Run(ctx, script, fleet, args...)
		if err != nil {
			return nil, err
		}
		// "again" means that the script used up its share of work before it could answer.
		if reply.String(0) != "again" {
			return reply.Outcome()
		}
	}
}

// DoGlobal is [Store.Do] for a script that belongs to no fleet.
func (s *Store) DoGlobal(ctx context.Context, script *Script, args ...any) (Reply, error) {
	return s.Do(ctx, script, Fleet{}, args...)
}

func (s *Store) call(ctx context.Context, script *Script, fleet Fleet, listed bool, own []any) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()

	if s.observe != nil {
		defer func(began time.Time) { s.observe(script.name, time.Since(began)) }(time.Now())
	}
	source, sha := script.linked()
	args := make([]any, 0, 5+len(fleetKeyNames)+len(own))
	args = appendKeys(append(args, "evalsha", sha), fleet)
	var now, flag any = "", ""
	if s.clock != nil {
		now = s.clock().UnixMilli()
	}
	if listed {
		flag = "listed"
	}
	args = append(append(args, now, flag), own...)

	reply, err := s.send(ctx, script, args)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		args[0], args[1] = "eval", source
		reply, err = s.send(ctx, script, args)
	}
	return reply, err
}

const replicaWaitMS = 1000

var errNoReplica = errors.New("no replica confirmed the write in time")

func (s *Store) send(ctx context.Context, script *Script, args []any) (Reply, error) {
	if s.embedded != nil {
		return s.sendEmbedded(ctx, script, args)
	}
	if !script.durable || !s.hasReplicas.Load() {
		return s.client.Do(ctx, args...).Slice()
	}
	// WAIT covers only the writes of its own connection, which a pipeline shares.
	pipe := s.client.Pipeline()
	result, wait := pipe.Do(ctx, args...), pipe.Do(ctx, "wait", 1, replicaWaitMS)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	if confirmed, _ := wait.Int(); confirmed == 0 {
		return nil, errNoReplica
	}
	return result.Slice()
}

// judge turns an error from Redis into one for the caller, and logs when Redis
// goes away and when it is back, not each call between.
func (s *Store) judge(operation string, err error) error {
	if err == nil {
		if s.away.Load() && s.away.Swap(false) {
			s.log.Info().Msgf("%s answers again", s)
		}
		return nil
	}
	text := err.Error()
	if _, versions, found := strings.Cut(text, "USHER_FORMAT "); found {
		var stored, known int
		_, _ = fmt.Sscan(versions, &stored, &known) // the script wrote both
		return api.ErrUnavailable.Errorf("%s holds data of format %d, and this usher knows up to %d; run a later usher", s, stored, known)
	}
	if strings.HasPrefix(text, "ERR") && strings.Contains(text, "script") && !strings.Contains(text, "OOM") || strings.HasPrefix(text, "WRONGTYPE") {
		s.log.Error().Err(err).Str("operation", operation).Msg("a script failed")
		return api.ErrInternal.Errorf("the operation %s failed; usher's log has the cause", operation)
	}
	if !s.away.Swap(true) {
		s.log.Warn().Err(err).Msgf("%s cannot be used; requests get 503 until it can", s)
	}
	// What Redis said helps the caller. A network error would only show addresses.
	var said redis.Error
	if errors.As(err, &said) || errors.Is(err, errNoReplica) {
		return api.ErrUnavailable.Errorf("Redis cannot be used just now: %v", err)
	}
	return api.ErrUnavailable.Errorf("Redis does not answer; usher's log has the cause")
}
