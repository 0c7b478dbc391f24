// Package hosting starts and stops game servers: deployments, hosted rooms, processes, and the front
// end's side of the agents' protocol. Its rules are in the scripts, beside those of the registry.
package hosting

import (
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
)

// Hosting is what a store's fleets host.
type Hosting struct {
	store    *store.Store
	pool     *pool.Pool
	builds   *builds.Store
	listings *store.Batcher[*[]Lobby]
}

// As returns the same hosting on another's behalf.
func (h *Hosting) As(caller store.Caller) *Hosting {
	return &Hosting{h.store.As(caller), h.pool.As(caller), h.builds, h.listings}
}

// New returns the hosting of a store, whose machines are a pool and whose builds are files.
func New(s *store.Store, machines *pool.Pool, files *builds.Store) *Hosting {
	h := &Hosting{store: s, pool: machines, builds: files}
	h.listings = store.NewBatcher(s, store.BatchLimits{CallWeight: mostListing, WaitWeight: mostListing}, h.readPublicLobbies)
	return h
}
