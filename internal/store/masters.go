package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// master is a server that takes writes, with a pool of connections of its own.
type master struct {
	addr   string
	client *redis.Client
	since  time.Time
	// retired ends when the server is no longer a master.
	retired context.Context
	retire  context.CancelFunc

	// down is set while the server is known not to answer, and trying while a call tests that.
	down, trying atomic.Bool
	full         atomic.Bool
	replicas     replicas
	// fitness is nil until the first look.
	fitness atomic.Pointer[fitness]
	// looking is held during a look, and urged asks for one.
	looking, urged chan struct{}
}

func (m *master) lookSoon() {
	select {
	case m.urged <- struct{}{}:
	default:
	}
}

// share is a range of slots and the address of their master. Outside a Cluster, one has them all.
type share struct {
	first, last int
	addr        string
}

type route struct {
	share
	master *master
}

// masters knows which server has which fleet. go-redis's own clients for Cluster and Sentinel
// do not tell which server ran a script, and WAIT means something only there.
type masters struct {
	routes atomic.Pointer[[]route]

	mu     sync.Mutex
	byAddr map[string]*master
}

var errNoMaster = errors.New("no master is known for the slot")

func (g *masters) of(slot int) (*master, error) {
	routes := *g.routes.Load()
	i := sort.Search(len(routes), func(i int) bool { return routes[i].last >= slot })
	if i == len(routes) || routes[i].first > slot {
		return nil, errNoMaster
	}
	return routes[i].master, nil
}

func (g *masters) all() []*master {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.byAddr))
}

func (g *masters) shares() (shares []share) {
	if routes := g.routes.Load(); routes != nil {
		for _, r := range *routes {
			shares = append(shares, r.share)
		}
	}
	return shares
}

// masterAt returns the master at an address, and watches it if it is new. client may be nil.
func (s *Store) masterAt(addr string, client *redis.Client) *master {
	s.masters.mu.Lock()
	defer s.masters.mu.Unlock()
	if m := s.masters.byAddr[addr]; m != nil {
		return m
	}
	if client == nil {
		client = redis.NewClient(s.target.optionsFor(addr))
	}
	m := &master{addr: addr, client: client, since: time.Now(), looking: make(chan struct{}, 1), urged: make(chan struct{}, 1)}
	m.retired, m.retire = context.WithCancel(s.background)
	// Closing also ends the calls that wait for a frozen server, which then go to its successor.
	context.AfterFunc(m.retired, func() { _ = client.Close() })
	s.masters.byAddr[addr] = m
	if s.embedded == nil && s.background.Err() == nil {
		s.stopped.Go(func() { s.watch(m) })
	}
	return m
}

// adopt routes calls by shares, which are in order, and retires the masters that have none.
func (s *Store) adopt(shares []share) {
	routes := make([]route, len(shares))
	for i, share := range shares {
		routes[i] = route{share, s.masterAt(share.addr, nil)}
	}
	before := s.masters.shares()
	s.masters.routes.Store(&routes)

	s.masters.mu.Lock()
	defer s.masters.mu.Unlock()
	for addr, m := range s.masters.byAddr {
		had, has := hasShare(before, addr), hasShare(shares, addr)
		if has && !had && before != nil {
			s.log.Info().Msgf("Redis at %s is a master now", addr)
		}
		// A redirect can tell of a master before most nodes know it.
		if !has && (had || time.Since(m.since) > callTimeout) {
			delete(s.masters.byAddr, addr)
			m.retire()
		}
	}
}

func hasShare(shares []share, addr string) bool {
	return slices.ContainsFunc(shares, func(s share) bool { return s.addr == addr })
}

// watch looks at a master each second, and notices when it goes and when it is back.
func (s *Store) watch(m *master) {
	var failingSince time.Time
	for pause := time.Second; ; {
		select {
		case <-m.retired.Done():
			return
		case <-time.After(pause):
		case <-m.urged:
		}
		began := time.Now()
		ctx, cancel := context.WithTimeout(m.retired, callTimeout)
		err := s.look(ctx, m)
		if err == nil && m.down.Load() {
			err = m.client.Ping(ctx).Err() // a server that loads its data answers INFO
		}
		cancel()
		if troubleOf(err) != absent {
			failingSince, pause = time.Time{}, time.Second
			if _, short, _ := m.replicas.state(); short {
				pause = slowWait
			}
			s.markUp(m)
			continue
		}
		s.doubt()
		if pause = 200 * time.Millisecond; failingSince.IsZero() {
			failingSince = began
		}
		if time.Since(failingSince) >= callTimeout {
			s.markDown(m, err)
		}
	}
}

// markDown and markUp log when a master goes and when it is back, not each call between.
func (s *Store) markDown(m *master, err error) {
	if m.retired.Err() == nil && !m.down.Swap(true) {
		s.log.Warn().Err(err).Msgf("Redis at %s cannot be used; requests that need it get 503 until it can", m.addr)
	}
}

func (s *Store) markUp(m *master) {
	if m.down.Load() && m.down.Swap(false) {
		s.log.Info().Msgf("Redis at %s answers again", m.addr)
	}
}
