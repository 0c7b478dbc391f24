// Package pool knows the machines, and finds one when a fleet's script needs a new process.
package pool

import (
	"sync"

	"github.com/usher-rooms/usher/internal/store"
)

// Pool is the machines of one store.
type Pool struct {
	store *store.Store

	mu    sync.Mutex
	turns map[store.Fleet]*turn

	regions regionCache
}

// New returns the pool of a store.
func New(s *store.Store) *Pool { return &Pool{store: s, turns: map[store.Fleet]*turn{}} }

// Reach is the environment and fleet to which a key is confined, each "" for any.
type Reach struct {
	Env   string `json:"env,omitempty"`
	Fleet string `json:"fleet,omitempty"`
}

// Has reports whether a fleet is within the reach.
func (r Reach) Has(fleet store.Fleet) bool {
	return (r.Env == "" || r.Env == fleet.Env) && (r.Fleet == "" || r.Fleet == fleet.Name)
}

// Meets reports whether some fleet is within both reaches.
func (r Reach) Meets(other Reach) bool {
	return (r.Env == "" || other.Env == "" || r.Env == other.Env) && (r.Fleet == "" || other.Fleet == "" || r.Fleet == other.Fleet)
}
