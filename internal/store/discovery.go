package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// discovery has the servers that are asked who the masters are: a Cluster's nodes, or the sentinels.
//
// go-redis believes the first that answers. usher asks all, since a master that has lost its replica may go on alone
// only once a majority says that there was no failover (TestMasterWhoseReplicaMayHaveBeenPromotedAnswersNoDurableWrite,
// TestClusterMasterInAMinorityAnswersNoDurableWrite). Those answers also name the masters, so nothing else looks for them.
type discovery struct {
	clients map[string]*redis.Client
	// pollDue is nil where there is nobody to ask.
	pollDue chan struct{}
	// epoch is that of the view in use.
	epoch int
	// knowsReplica says that the sentinels know of a replica, which may be down.
	knowsReplica atomic.Bool
}

func (d *discovery) active() bool { return d.pollDue != nil }

func (d *discovery) pollSoon() { wait.Wake(d.pollDue) }

// startDiscovery finds the masters, and follows them until the store is closed.
func (s *Store) startDiscovery(ctx context.Context, advice string) error {
	ctx, cancel := bounded(ctx)
	defer cancel()
	s.discovery.clients, s.discovery.pollDue = map[string]*redis.Client{}, make(chan struct{}, 1)
	s.setDiscoveryNodes(s.target.seeds)
	if err := s.poll(ctx); err != nil {
		s.setDiscoveryNodes(nil)
		return fmt.Errorf("found no master for %s (%w); %s", s, err, advice)
	}
	s.stopped.Go(s.pollLoop)
	return nil
}

func (s *Store) pollLoop() {
	defer s.setDiscoveryNodes(nil)
	// A Cluster redirects, while a master that Sentinel has replaced may not know it.
	every := time.Second
	if s.clustered {
		every = 10 * time.Second
	}
	for wait.ForOr(s.background, every, s.discovery.pollDue) {
		ctx, cancel := context.WithTimeout(s.background, time.Second)
		_ = s.poll(ctx) // without a discovery node, the masters stay as they are
		cancel()
		// While a master is down, every call asks for a poll.
		wait.For(s.background, 250*time.Millisecond)
	}
}

// setDiscoveryNodes keeps a client for each of the addresses, and for no other.
func (s *Store) setDiscoveryNodes(addrs []string) {
	for addr, client := range s.discovery.clients {
		if !slices.Contains(addrs, addr) {
			delete(s.discovery.clients, addr)
			_ = client.Close() // it has nothing to finish
		}
	}
	for _, addr := range addrs {
		if s.discovery.clients[addr] == nil {
			options := s.target.optionsFor(addr)
			if !s.clustered {
				options.Username, options.Password, options.DB = s.target.sentinelUser, s.target.sentinelPassword, 0
			}
			s.discovery.clients[addr] = redis.NewClient(options)
		}
	}
}

// poll takes the masters that the discovery nodes name, and notes it where a majority confirms them.
func (s *Store) poll(ctx context.Context) error {
	began, voters := time.Now(), s.voters()
	views, err := s.askAll(ctx, voters)
	if len(views) == 0 {
		return err
	}
	best := slices.MaxFunc(views, func(a, b view) int { return cmp.Or(a.epoch-b.epoch, a.votes(views, voters)-b.votes(views, voters)) })
	majority := 2*best.votes(views, voters) > len(voters)
	if !majority && best.epoch < s.discovery.epoch {
		return nil
	}
	s.discovery.epoch = best.epoch
	s.discovery.knowsReplica.Store(slices.ContainsFunc(views, func(v view) bool { return v.knowsReplica }))
	s.setMasters(best.ranges...)
	s.setDiscoveryNodes(slices.Concat(s.target.seeds, best.nodes))
	if majority && !slices.ContainsFunc(views, func(v view) bool { return v.failingOver && v.epoch == best.epoch }) {
		for _, m := range s.masters.all() {
			m.replicas.confirmMaster(began)
		}
	}
	return nil
}

// voters returns those who decide on a failover: a Cluster's masters, or the sentinels.
func (s *Store) voters() (addrs []string) {
	for _, m := range s.masters.all() {
		addrs = append(addrs, m.addr)
	}
	if !s.clustered || addrs == nil {
		return slices.Compact(slices.Sorted(slices.Values(s.target.seeds)))
	}
	return addrs
}

// askAll asks at once, and waits only a moment more when a majority agrees, since any node may be frozen.
func (s *Store) askAll(ctx context.Context, voters []string) (views []view, failures error) {
	answers := make(chan view, len(s.discovery.clients))
	for _, client := range s.discovery.clients {
		go func() { answers <- s.ask(ctx, client) }()
	}
	var enough <-chan time.Time
	for range cap(answers) {
		select {
		case v := <-answers:
			if v.err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", v.from, v.err))
			} else if views = append(views, v); enough == nil && 2*v.votes(views, voters) > len(voters) {
				enough = time.After(100 * time.Millisecond)
			}
		case <-enough:
			return views, failures
		}
	}
	return views, failures
}
