package store

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// view is one discovery node's answer.
type view struct {
	from   string
	err    error
	ranges []slotRange
	// nodes are all of a Cluster's.
	nodes []string
	// These are a sentinel's. epoch counts its failovers, and failingOver says that it is about to make another.
	epoch                     int
	failingOver, knowsReplica bool
}

// votes counts the voters that name the same masters.
func (v view) votes(all []view, voters []string) (n int) {
	for _, other := range all {
		if slices.Contains(voters, other.from) && slices.Equal(other.ranges, v.ranges) {
			n++
		}
	}
	return n
}

func (s *Store) ask(ctx context.Context, node *redis.Client) view {
	v := view{from: node.Options().Addr}
	if s.clustered {
		v.err = v.readCluster(ctx, node)
	} else {
		v.err = v.readSentinel(ctx, node, s.target.masterName)
	}
	return v
}

func (v *view) readCluster(ctx context.Context, node *redis.Client) error {
	slots, err := node.ClusterSlots(ctx).Result() //nolint:staticcheck // SHARDS also lists former masters, and leaves the choice of port to us
	for _, r := range slots {
		for i, node := range r.Nodes {
			addr := onHostOf(v.from, node.Addr)
			if v.nodes = append(v.nodes, addr); i == 0 {
				v.ranges = append(v.ranges, slotRange{r.Start, r.End, addr})
			}
		}
	}
	slices.SortFunc(v.ranges, func(a, b slotRange) int { return a.first - b.first })
	if err == nil && v.ranges == nil {
		return errors.New("no slot has a master")
	}
	return err
}

// onHostOf completes an address from a node, which leaves out the host where that is its own.
func onHostOf(node, addr string) string {
	host, port, _ := net.SplitHostPort(addr) // go-redis has joined them
	if host == "" || host == "?" {
		host, _, _ = net.SplitHostPort(node)
	}
	return net.JoinHostPort(host, port)
}

func (v *view) readSentinel(ctx context.Context, sentinel *redis.Client, name string) error {
	// The first answer has the old master's address until a failover's very end.
	state := redis.NewMapStringStringCmd(ctx, "sentinel", "master", name)
	address := redis.NewStringSliceCmd(ctx, "sentinel", "get-master-addr-by-name", name)
	pipe := sentinel.Pipeline()
	_ = pipe.BatchProcess(ctx, state, address) // it only queues them
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	fields, where := info(state.Val()), address.Val()
	if len(where) != 2 {
		return errNoMaster
	}
	v.ranges = []slotRange{{addr: net.JoinHostPort(where[0], where[1])}}
	v.epoch, v.knowsReplica = int(fields.number("config-epoch")), fields.number("num-slaves") > 0
	v.failingOver = strings.Contains(fields["flags"], "o_down") || strings.Contains(fields["flags"], "failover_in_progress")
	return nil
}
