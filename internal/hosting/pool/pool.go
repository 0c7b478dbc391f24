// Package pool knows the machines, and finds one when a fleet's script needs a new process.
package pool

import (
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/limiter"
)

// Pool is the machines of one store.
type Pool struct {
	store *store.Store
	*shared
}

// As returns the same pool on another's behalf.
func (p *Pool) As(caller store.Caller) *Pool { return &Pool{p.store.As(caller), p.shared} }

type shared struct {
	// starting lets one start of a fleet at a time claim machines.
	starting limiter.ByKey[store.Fleet]
	asking   limiter.ByKey[store.Fleet]
	regions  regionCache
}

// New returns the pool of a store.
func New(s *store.Store) *Pool { return &Pool{s, new(shared)} }
