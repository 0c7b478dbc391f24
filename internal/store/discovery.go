package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// discovery has the servers that are asked who the masters are: a Cluster's nodes, or the
// sentinels. All are asked at once, since any one of them may be frozen or behind.
type discovery struct {
	clients map[string]*redis.Client
	doubts  chan struct{}
	// epoch is that of the view in use.
	epoch int
	// knowReplica says that the sentinels know of a replica, which may be down.
	knowReplica atomic.Bool
}

// view is one discovery node's answer.
type view struct {
	via    string
	err    error
	shares []share
	// nodes are all of a Cluster's.
	nodes []string
	// epoch counts a sentinel's failovers, and unsettled says that it is about to make another.
	epoch     int
	unsettled bool
	// knowsReplica is also a sentinel's.
	knowsReplica bool
}

// doubt has the discovery nodes asked soon.
func (s *Store) doubt() {
	select {
	case s.discovery.doubts <- struct{}{}:
	default:
	}
}

func (s *Store) keepSurveying() {
	defer s.keepDiscoveryNodes(nil)
	// A Cluster redirects, while a master that Sentinel has replaced may not know it.
	every := time.Second
	if s.clustered {
		every = 10 * time.Second
	}
	for {
		select {
		case <-s.background.Done():
			return
		case <-s.discovery.doubts:
		case <-time.After(every):
		}
		ctx, cancel := context.WithTimeout(s.background, time.Second)
		_ = s.survey(ctx) // without a discovery node, the masters stay as they are
		cancel()
		// Calls doubt without pause while a master is down.
		select {
		case <-s.background.Done():
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// keepDiscoveryNodes keeps a client for each of the addresses, and for no other.
func (s *Store) keepDiscoveryNodes(addrs []string) {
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

// survey adopts the masters that the discovery nodes name, and notes it where a majority vouches for them.
func (s *Store) survey(ctx context.Context) error {
	began, current := time.Now(), s.masters.shares()
	voters := s.target.seeds
	if s.clustered && current != nil {
		voters = nil
		for _, share := range current {
			voters = append(voters, share.addr)
		}
	}
	voters = slices.Compact(slices.Sorted(slices.Values(voters)))

	answers := make(chan view, len(s.discovery.clients))
	for addr, client := range s.discovery.clients {
		go func() {
			v := view{via: addr}
			if v.err = s.ask(ctx, client, &v); v.err != nil {
				v.err = fmt.Errorf("%s: %w", addr, v.err)
			}
			answers <- v
		}()
	}
	var views []view
	votes := func(v view) (n int) {
		for _, other := range views {
			if slices.Contains(voters, other.via) && slices.Equal(other.shares, v.shares) {
				n++
			}
		}
		return n
	}
	var failures error
	var enough <-chan time.Time
	for left := cap(answers); left > 0; left-- {
		select {
		case v := <-answers:
			if failures = errors.Join(failures, v.err); v.err != nil {
				continue
			}
			if views = append(views, v); enough == nil && 2*votes(v) > len(voters) {
				enough = time.After(100 * time.Millisecond)
			}
		case <-enough:
			left = 0
		}
	}
	if len(views) == 0 {
		return failures
	}

	best := slices.MaxFunc(views, func(a, b view) int { return cmp.Or(a.epoch-b.epoch, votes(a)-votes(b)) })
	majority := 2*votes(best) > len(voters)
	if !majority && best.epoch < s.discovery.epoch {
		return nil
	}
	s.discovery.epoch = best.epoch
	s.discovery.knowReplica.Store(slices.ContainsFunc(views, func(v view) bool { return v.knowsReplica }))
	s.adopt(best.shares)
	s.keepDiscoveryNodes(slices.Concat(s.target.seeds, best.nodes))
	if majority && !slices.ContainsFunc(views, func(v view) bool { return v.unsettled && v.epoch == best.epoch }) {
		for _, r := range *s.masters.routes.Load() {
			r.master.replicas.vouch(began)
		}
	}
	return nil
}

func (s *Store) ask(ctx context.Context, via *redis.Client, v *view) error {
	if !s.clustered {
		return askSentinel(ctx, via, s.target.masterName, v)
	}
	ranges, err := via.ClusterSlots(ctx).Result() //nolint:staticcheck // unlike SHARDS, it gives the very address that a redirect gives
	for _, r := range ranges {
		for i, node := range r.Nodes {
			addr := onHostOf(v.via, node.Addr)
			if v.nodes = append(v.nodes, addr); i == 0 {
				v.shares = append(v.shares, share{r.Start, r.End, addr})
			}
		}
	}
	slices.SortFunc(v.shares, func(a, b share) int { return a.first - b.first })
	if err == nil && v.shares == nil {
		return errors.New("no slot has a master")
	}
	return err
}

func askSentinel(ctx context.Context, sentinel *redis.Client, name string, v *view) error {
	// The first answer has the old master's address until a failover's very end.
	pipe := sentinel.Pipeline()
	state, address := pipe.Do(ctx, "sentinel", "master", name), pipe.Do(ctx, "sentinel", "get-master-addr-by-name", name)
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	list, _ := state.Slice()
	where, _ := address.Slice()
	fields := Reply(list).Pairs()
	v.shares = []share{{0, lastSlot, net.JoinHostPort(Reply(where).String(0), Reply(where).String(1))}}
	v.epoch, _ = strconv.Atoi(fields["config-epoch"])
	v.knowsReplica = info(fields).number("num-slaves") > 0
	v.unsettled = strings.Contains(fields["flags"], "o_down") || strings.Contains(fields["flags"], "failover_in_progress")
	return nil
}
