package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"
)

// master is a server that takes writes, with a pool of connections of its own.
type master struct {
	addr   string
	client *redis.Client
	// retired ends when the server is no longer a master.
	retired context.Context
	retire  context.CancelFunc

	// down is set while the server is known not to answer, and trying while a call tests that.
	down, trying atomic.Bool
	full         atomic.Bool
	replicas     replicas
	// health is nil until the first check.
	health atomic.Pointer[health]
	// checking is held during a check, and checkDue asks for one.
	checking *semaphore.Weighted
	checkDue chan struct{}
}

// slotRange is some slots and the address of their master. Outside a Cluster there is one, with only the address.
type slotRange struct {
	first, last int
	addr        string
}

// masters knows which server has which fleet.
type masters struct {
	// cluster finds the range that has a key. It is nil outside a Cluster.
	cluster *redis.ClusterClient

	mu     sync.Mutex
	ranges []slotRange
	byAddr map[string]*master
}

var errNoMaster = errors.New("no master is known for the slot")

func (g *masters) of(ctx context.Context, fleet Fleet) (*master, error) {
	addr := g.slots()[0].addr
	if g.cluster != nil {
		node, err := g.cluster.MasterForKey(ctx, fleet.prefix())
		if err != nil {
			return nil, err
		}
		addr = node.Options().Addr
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if m := g.byAddr[addr]; m != nil {
		return m, nil
	}
	return nil, errNoMaster
}

func (g *masters) all() []*master {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.byAddr))
}

func (g *masters) slots() []slotRange {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ranges
}

// newClusterClient returns a client that routes by the slots which [discovery] has found.
func (s *Store) newClusterClient() *redis.ClusterClient {
	// go-redis would drop a loopback host from a bare address, and so take 127.0.0.2 for 127.0.0.1.
	const scheme = "redis://"
	return redis.NewClusterClient(&redis.ClusterOptions{
		ClusterSlots: func(context.Context) (slots []redis.ClusterSlot, _ error) {
			for _, r := range s.masters.slots() {
				slots = append(slots, redis.ClusterSlot{Start: r.first, End: r.last, Nodes: []redis.ClusterNode{{Addr: scheme + r.addr}}})
			}
			return slots, nil
		},
		NewClient: func(o *redis.Options) *redis.Client {
			return redis.NewClient(s.target.optionsFor(strings.TrimPrefix(o.Addr, scheme)))
		},
	})
}

// setMasters routes calls by some ranges. It connects to the masters that are new, and retires those that have none.
func (s *Store) setMasters(ranges ...slotRange) {
	s.masters.mu.Lock()
	defer s.masters.mu.Unlock()
	retiring := s.masters.byAddr
	s.masters.ranges, s.masters.byAddr = ranges, map[string]*master{}
	for _, r := range ranges {
		if m := retiring[r.addr]; m != nil {
			s.masters.byAddr[r.addr] = m
			delete(retiring, r.addr)
		} else if s.masters.byAddr[r.addr] == nil {
			s.masters.byAddr[r.addr] = s.newMaster(r.addr)
		}
	}
	for _, m := range retiring {
		m.retire()
	}
	if s.masters.cluster != nil {
		s.masters.cluster.ReloadState(s.background)
	}
}

func (s *Store) newMaster(addr string) *master {
	m := &master{addr: addr, client: s.client, checking: semaphore.NewWeighted(1), checkDue: make(chan struct{}, 1)}
	m.retired, m.retire = context.WithCancel(s.background)
	if s.embedded != nil {
		return m
	}
	m.client = redis.NewClient(s.target.optionsFor(addr))
	// Closing also ends the calls that wait for a frozen server, which then go to its successor.
	context.AfterFunc(m.retired, func() { _ = m.client.Close() })
	if s.background.Err() == nil {
		s.stopped.Go(func() { s.monitor(m) })
	}
	if s.opened.Load() {
		s.log.Info().Msgf("Redis at %s is a master now", addr)
	}
	return m
}
