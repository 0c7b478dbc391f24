package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/store/scripts"
	"github.com/usher-rooms/usher/registry/api"
)

// Script is one operation.
type Script struct {
	name    string
	durable bool
	// linked returns the source and its hash. The same binary is also started for each game server,
	// which must not wait for every script to be joined.
	linked func() (source, sha string)
	// marked is the same for [withMark].
	marked func() (source, sha string)
}

// NewScript returns the operation in lua/AREA/NAME.lua, given as "AREA/NAME".
func NewScript(name string) *Script {
	return &Script{name: path.Base(name), linked: hashed(func() string { return scripts.Source(name) })}
}

func hashed(source func() string) func() (string, string) {
	return sync.OnceValues(func() (string, string) {
		text := source()
		return text, redis.NewScript(text).Hash()
	})
}

// NewDurableScript is [NewScript] for an operation whose writes no beat can
// rebuild. Where Redis has replicas, its answer waits for them.
func NewDurableScript(name string) *Script {
	script := NewScript(name)
	script.durable, script.marked = true, hashed(func() string { return withMark(scripts.Source(name)) })
	return script
}

// Run runs a fleet's script. Its error is an [*api.Error], or the context's.
func (s *Store) Run(ctx context.Context, script *Script, fleet Fleet, args ...any) (Reply, error) {
	endTurn, err := s.limiter.take(ctx, script.name, fleet, s.Caller.Stranger)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	return s.RunBatch(ctx, script, fleet, args...)
}

// RunBatch is [Store.Run] for a batcher, which makes only a few calls at once and so needs no limit.
func (s *Store) RunBatch(ctx context.Context, script *Script, fleet Fleet, args ...any) (Reply, error) {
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
	ctx, cancel := bounded(ctx)
	defer cancel()

	if s.observe != nil {
		defer func(began time.Time) { s.observe(script.name, time.Since(began)) }(time.Now())
	}
	if s.embedded != nil {
		return s.send(ctx, nil, script, fleet, listed, own)
	}
	var reply Reply
	failure := s.onMaster(ctx, fleet, func(m *master) (err error) {
		reply, err = s.send(ctx, m, script, fleet, listed, own)
		return err
	})
	return reply, failure
}

// send makes one attempt at a script, on a master or else on the embedded store.
func (s *Store) send(ctx context.Context, m *master, script *Script, fleet Fleet, listed bool, own []any) (reply Reply, err error) {
	version, replicas := script.linked, 0
	if script.durable && m != nil {
		if replicas, err = s.replicasNeeded(ctx, m); err != nil {
			return nil, err
		} else if replicas > 0 {
			version = script.marked
		}
	}
	source, sha := version()
	args := make([]any, 0, 6+len(fleetKeyNames)+len(own))
	args = appendKeys(append(args, "evalsha", sha), fleet, s.clustered || replicas > 0)
	var now, flag any = "", ""
	if s.clock != nil {
		now = s.clock().UnixMilli()
	}
	if listed {
		flag = "listed"
	}
	args = append(append(args, now, flag), own...)

	run := func() (Reply, error) {
		switch {
		case m == nil:
			return s.sendEmbedded(ctx, script, args)
		case replicas > 0:
			return sendAndWait(ctx, m, replicas, args)
		}
		return m.client.Do(ctx, args...).Slice()
	}
	// A restart or a failover empties the cache of scripts.
	if reply, err = run(); redis.HasErrorPrefix(err, "NOSCRIPT") {
		args[0], args[1] = "eval", source
		return run()
	}
	return reply, err
}

// judge turns an error from Redis into one for the caller.
func (s *Store) judge(operation string, err error) error {
	if err == nil {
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
	// A master's flaw is logged when it is found.
	unfit := unfitness(err)
	if unfit != nil && s.embedded == nil {
		return unfit
	}
	// A master that is absent is logged when it goes. A refusal can come among answers for a long time.
	absent := kindOf(err) == unreachable
	if !absent || s.embedded != nil && s.background.Err() == nil {
		s.refusals.Do(func() {
			s.log.Warn().Err(err).Str("operation", operation).Msgf("%s cannot be used for some requests, which get 503; this is said once a minute", s)
		})
	}
	// What Redis said helps the caller. A network error or a redirect would only show addresses.
	var said redis.Error
	switch {
	case unfit != nil:
		return unfit
	case isMoving(err):
		return api.ErrUnavailable.Errorf("Redis is moving this data to another master")
	case !absent || errors.As(err, &said):
		return api.ErrUnavailable.Errorf("Redis cannot be used just now: %v", err)
	}
	return api.ErrUnavailable.Errorf("Redis does not answer; usher's log has the cause")
}
