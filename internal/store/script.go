package store

import (
	"cmp"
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

// Trait says how a script is run.
type Trait int

const (
	// Durable is for writes that no beat can rebuild. Where Redis has replicas, the answer waits for them.
	Durable Trait = 1 << iota
	// Batched is for a pipeline's script. A pipeline makes only a few calls at once, so they skip the limiter.
	Batched
)

// ListScript is a script that takes and returns lists, as those of beats and seats do. All others are a [Script].
type ListScript struct {
	name   string
	traits Trait
	// linked waits for the first call, since the same binary is also started for each game server.
	// marked is the same for [withMark].
	linked, marked func() linked
}

type linked struct {
	scripts.Script
	sha string
}

// NewListScript returns the script in lua/AREA/NAME.lua, given as "AREA/NAME".
func NewListScript(name string, traits Trait) *ListScript {
	hashed := func(script scripts.Script) linked { return linked{script, redis.NewScript(script.Source).Hash()} }
	plain := sync.OnceValue(func() linked { return hashed(scripts.Link(name)) })
	return &ListScript{path.Base(name), traits, plain, sync.OnceValue(func() linked {
		script := plain().Script
		script.Source = withMark(script.Source)
		return hashed(script)
	})}
}

// Run runs the script on a fleet, or with none on what is global. Its error is an [*api.Error], or the context's.
func (script *ListScript) Run(ctx context.Context, s *Store, fleet Fleet, args ...any) (List, error) {
	if script.traits&Batched == 0 {
		release, err := s.limiter.take(ctx, script.name, fleet, s.Caller.Stranger)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	reply, err := s.call(ctx, script, fleet, "", args)
	// Redis wraps what a script raises in text of its own, so there is no type to test.
	if err != nil && strings.Contains(err.Error(), "USHER_UNLISTED") {
		if err := s.list(ctx, fleet); err != nil {
			return nil, err
		}
		reply, err = s.call(ctx, script, fleet, listed, args)
	}
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(cause, errCallTimeout) {
		return nil, cause
	}
	return reply, s.judge(script.name, err)
}

func (s *Store) call(ctx context.Context, script *ListScript, fleet Fleet, scope string, args []any) (List, error) {
	// On a busy machine the first link is slow, and that must not count against Redis.
	script.linked()
	ctx, cancel := bounded(ctx)
	defer cancel()
	defer s.timed(script)()

	runs := []scriptRun{{fleet: fleet, scope: scope, args: args}}
	attempt := func(m *master) error {
		err := s.send(ctx, m, script, runs, false)
		// A restart or a failover empties the cache of scripts.
		if err == nil && redis.HasErrorPrefix(runs[0].err, "NOSCRIPT") {
			err = s.send(ctx, m, script, runs, true)
		}
		return cmp.Or(err, runs[0].err)
	}
	var err error
	if s.embedded != nil {
		err = attempt(s.masters.all()[0])
	} else {
		err = s.onMaster(ctx, fleet, attempt)
	}
	return runs[0].reply, err
}

// timed returns what tells the store's observer how long a round trip took.
func (s *Store) timed(script *ListScript) (end func()) {
	began := time.Now()
	return func() {
		if s.observe != nil {
			s.observe(script.name, time.Since(began))
		}
	}
}

// What a run may do beside the usual: make its fleet, or use only the keys that the script's own file names.
const (
	listed  = "listed"
	ownKeys = "own keys"
)

// scriptRun is one run of a script, with its result.
type scriptRun struct {
	fleet Fleet
	// scope is the script's second argument (lua/lib/context.lua).
	scope string
	args  []any

	reply List
	err   error
}

// send makes one attempt at some runs, in one round trip. An error that it returns holds for them all.
func (s *Store) send(ctx context.Context, m *master, script *ListScript, runs []scriptRun, withSource bool) (err error) {
	version, replicas, durable := script.linked, 0, script.traits&Durable != 0
	if durable && s.embedded == nil {
		if replicas, err = s.replicasNeeded(ctx, m); err != nil {
			return err
		} else if replicas > 0 {
			version = script.marked
		}
	}
	linked, now := version(), any("")
	head := []any{"evalsha", linked.sha}
	if withSource {
		head = []any{"eval", linked.Source}
	}
	if s.clock != nil {
		now = s.clock().UnixMilli()
	}
	commands := make([]*redis.Cmd, len(runs))
	for i := range runs {
		run, keys := &runs[i], linked.Keys
		if run.scope == ownKeys {
			keys = keys[:linked.OwnKeys]
		}
		args := append(make([]any, 0, 6+len(keys)+len(run.args)), head...)
		args = append(appendKeys(args, run.fleet, keys, s.clustered || replicas > 0), now, &run.scope)
		commands[i] = redis.NewCmd(ctx, append(args, run.args...)...)
	}
	switch {
	case replicas > 0:
		err = sendAndWait(ctx, m, replicas, commands)
	case s.embedded != nil:
		err = s.sendEmbedded(ctx, commands, durable)
	case len(commands) == 1:
		_ = m.client.Process(ctx, commands[0]) // each command has its own error
	default:
		_, _ = pipelineOf(ctx, m, commands).Exec(ctx)
	}
	for i, command := range commands {
		runs[i].reply, runs[i].err = command.Slice()
	}
	return err
}

func pipelineOf(ctx context.Context, m *master, commands []*redis.Cmd) redis.Pipeliner {
	pipe := m.client.Pipeline()
	for _, command := range commands {
		_ = pipe.Process(ctx, command) // it only queues
	}
	return pipe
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
	return errNoAnswer
}
