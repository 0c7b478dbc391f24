// Package registry is usher's room registry as a library, with no HTTP. Any
// number of programs and front ends can share one Redis.
//
// A refusal is an [*api.Error], whose code errors.Is can test. Every method is
// safe for concurrent use.
package registry

import (
	"context"
	"crypto/tls"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/rooms"
	"github.com/usher-rooms/usher/internal/store"
)

// Options says where a registry keeps its rooms.
type Options struct {
	// RedisURL is redis://[user:password@]host:port[/db], or rediss:// for TLS.
	// When it is empty, the rooms live in this process and end with it.
	RedisURL string
	// RedisTLS, if set, has a client certificate or a private authority for a rediss:// URL.
	RedisTLS *tls.Config
	// Volatile takes a Redis that may lose everything: one with neither appendonly nor a replica.
	Volatile bool
	// Log is told when Redis goes away and comes back. Its zero value logs nothing.
	Log zerolog.Logger
}

// Fleet names a fleet in an environment.
type Fleet struct {
	Env, Name string
}

// Registry knows the rooms of every fleet.
type Registry struct{ rooms *rooms.Registry }

// Open connects to Redis, and removes silent rooms until [Registry.Close]. It refuses a Redis
// that is set up to lose data. If Redis becomes so later, what no beat can rebuild is refused as unavailable.
func Open(ctx context.Context, opts Options) (*Registry, error) {
	s, err := store.Open(ctx, store.Options{URL: opts.RedisURL, TLS: opts.RedisTLS, Volatile: opts.Volatile, VolatileName: "Options.Volatile", Log: opts.Log})
	if err != nil {
		return nil, err
	}
	return &Registry{rooms.New(s)}, nil
}

// Ping returns an error while Redis is away, or is set up to lose data.
func (r *Registry) Ping(ctx context.Context) error { return r.rooms.Ping(ctx) }

// Close stops the registry. Rooms in Redis stay there.
func (r *Registry) Close() error { return r.rooms.Close() }

func (r *Registry) as(ctx context.Context) *rooms.Registry { return r.rooms.As(callerOf(ctx)) }

type callerKey struct{}

func callerOf(ctx context.Context) store.Caller {
	if caller, ok := ctx.Value(callerKey{}).(store.Caller); ok {
		return caller
	}
	return store.Caller{Actor: "library"}
}

// WithActor returns a context whose changes stand in the audit log under this name.
func WithActor(ctx context.Context, name string) context.Context {
	caller := callerOf(ctx)
	caller.Actor, caller.ID = name, name
	return context.WithValue(ctx, callerKey{}, caller)
}

// WithIdempotencyKey returns a context for one call that creates or redeems.
// For 10 minutes, the same actor's calls with this key give the first success again.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	caller := callerOf(ctx)
	caller.IdempotencyKey = key
	return context.WithValue(ctx, callerKey{}, caller)
}
