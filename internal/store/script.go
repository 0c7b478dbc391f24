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

// Trait says how a script is run.
type Trait int

const (
	// Durable is for writes that no beat can rebuild. Where Redis has replicas, the answer waits for them.
	Durable Trait = 1 << iota
	// Batched is for a batcher's script. A batcher makes only a few calls at once, so they skip the limiter.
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
	link := func(wrap func(source string) string) func() linked {
		return sync.OnceValue(func() linked {
			script := scripts.Link(name)
			script.Source = wrap(script.Source)
			return linked{script, redis.NewScript(script.Source).Hash()}
		})
	}
	return &ListScript{path.Base(name), traits, link(strings.Clone), link(withMark)}
}

// Link does now what the first call would, which then is as quick as any.
func (script *ListScript) Link() { script.linked() }

// Run runs the script on a fleet, or with none on what is global. Its error is an [*api.Error], or the context's.
func (script *ListScript) Run(ctx context.Context, s *Store, fleet Fleet, args ...any) (List, error) {
	if script.traits&Batched == 0 {
		release, err := s.limiter.take(ctx, script.name, fleet, s.Caller.Stranger)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	reply, err := s.call(ctx, script, fleet, false, args)
	// Redis wraps what a script raises in text of its own, so there is no type to test.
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

func (s *Store) call(ctx context.Context, script *ListScript, fleet Fleet, listed bool, own []any) (List, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()

	if s.observe != nil {
		defer func(began time.Time) { s.observe(script.name, time.Since(began)) }(time.Now())
	}
	if s.embedded != nil {
		return s.send(ctx, nil, script, fleet, listed, own)
	}
	var reply List
	failure := s.onMaster(ctx, fleet, func(m *master) (err error) {
		reply, err = s.send(ctx, m, script, fleet, listed, own)
		return err
	})
	return reply, failure
}

// send makes one attempt at a script, on a master or else on the embedded store.
func (s *Store) send(ctx context.Context, m *master, script *ListScript, fleet Fleet, listed bool, own []any) (reply List, err error) {
	version, replicas := script.linked, 0
	if script.traits&Durable != 0 && m != nil {
		if replicas, err = s.replicasNeeded(ctx, m); err != nil {
			return nil, err
		} else if replicas > 0 {
			version = script.marked
		}
	}
	linked := version()
	args := make([]any, 0, 6+len(linked.Keys)+len(own))
	args = appendKeys(append(args, "evalsha", linked.sha), fleet, linked.Keys, s.clustered || replicas > 0)
	var now, flag any = "", ""
	if s.clock != nil {
		now = s.clock().UnixMilli()
	}
	if listed {
		flag = "listed"
	}
	args = append(append(args, now, flag), own...)

	run := func() (List, error) {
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
		args[0], args[1] = "eval", linked.Source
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
