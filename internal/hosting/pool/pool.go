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
