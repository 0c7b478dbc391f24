package redisproc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const slots = 16384

// Cluster is a Redis Cluster whose masters serve while others are down. With replicas, it
// takes a node for dead after 2 s.
type Cluster struct {
	// Nodes are the first masters, and then their replicas.
	Nodes []*Server
	buses map[*Server]string
}

// StartCluster runs a Cluster whose nodes have more arguments, and returns once each knows all others.
func StartCluster(masters, replicasEach int, args ...string) (*Cluster, error) {
	c := &Cluster{buses: map[*Server]string{}}
	if replicasEach > 0 {
		args = append([]string{"--cluster-node-timeout", "2000", "--cluster-replica-validity-factor", "0", "--cluster-allow-replica-migration", "no"}, args...)
	}
	if err := c.form(masters, replicasEach, args); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) id(node *Server) string { return nodeID(slices.Index(c.Nodes, node)) }

func nodeID(i int) string { return fmt.Sprintf("%040x", i+1) }

func (c *Cluster) form(masters, replicasEach int, args []string) error {
	for i := range masters * (1 + replicasEach) {
		share := ""
		if i < masters {
			share = fmt.Sprintf("%d-%d", i*slots/masters, (i+1)*slots/masters-1)
		}
		if err := c.add(share, args); err != nil {
			return err
		}
	}
	for _, node := range c.Nodes {
		for _, other := range c.Nodes {
			if other != node {
				if err := node.Do("cluster", "meet", "127.0.0.1", other.port(), c.buses[other]).Err(); err != nil {
					return err
				}
			}
		}
	}
	for i, replica := range c.Nodes[masters:] {
		if err := await("a replica to know its master", func() bool { return replica.Do("cluster", "replicate", nodeID(i%masters)).Err() == nil }); err != nil {
			return err
		}
	}
	for _, master := range c.Nodes[:masters] {
		if err := master.awaitReplicas(replicasEach); err != nil {
			return err
		}
	}
	return c.awaitAll(func(node *Server) bool {
		table, _ := node.Do("cluster", "nodes").Text()
		return strings.Count(table, "slave ") == masters*replicasEach && !strings.Contains(table, "handshake") &&
			node.Says("cluster_state:ok", "cluster", "info") && node.Says(fmt.Sprint("cluster_slots_ok:", slots), "cluster", "info")
	})
}

// add starts a node with a share of the slots, or none. A node that starts as a master refuses
// commands for 2 s, so this one starts as the replica of a master that never was, and takes over.
func (c *Cluster) add(share string, args []string) error {
	var bus string
	number, nobody := len(c.Nodes), strings.Repeat("f", 40)
	node, err := start(func(s *Server) (err error) {
		if bus, err = FreePort(); err != nil {
			return err
		}
		s.keepData(append([]string{"--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-require-full-coverage", "no"}, args...))
		table := fmt.Sprintf("%s %s@%s myself,master - 0 0 %d connected\n", nodeID(number), s.Addr, bus, number+1)
		if share != "" {
			table = fmt.Sprintf("%s 127.0.0.1:0@0 master - 0 0 0 disconnected %s\n%s %s@%s myself,slave %[1]s 0 0 0 connected\n", nobody, share, nodeID(number), s.Addr, bus)
		}
		return os.WriteFile(filepath.Join(s.dir, "nodes.conf"), fmt.Appendf(nil, "%svars currentEpoch %d lastVoteEpoch 0\n", table, number), 0o600)
	})
	if err != nil {
		return err
	}
	c.Nodes, c.buses[node] = append(c.Nodes, node), bus
	if share == "" {
		return nil
	}
	return errors.Join(
		await("a node to serve", func() bool { return node.Says("cluster_state:ok", "cluster", "info") }),
		node.Do("cluster", "failover", "takeover").Err(),
		node.Do("cluster", "forget", nobody).Err())
}

func (c *Cluster) awaitAll(agrees func(*Server) bool) error {
	return await("the nodes of the Cluster to agree", func() bool {
		return !slices.ContainsFunc(c.Nodes, func(node *Server) bool { return !agrees(node) })
	})
}

// URL returns the address of the first node, from which usher finds the others.
func (c *Cluster) URL() string { return c.Nodes[0].URL() }

// Master returns the running node that says it is the master of a key's slot. That is nil
// during a failover. A fleet's key is "{env/fleet}", and the global one "{global}".
func (c *Cluster) Master(key string) *Server {
	for _, node := range c.Nodes {
		slot, err := node.Do("cluster", "keyslot", key).Int()
		if err == nil && node.serves(slot) {
			return node
		}
	}
	return nil
}

func (s *Server) serves(slot int) bool {
	table, _ := s.Do("cluster", "nodes").Text()
	_, own, _ := strings.Cut(table, "myself,master")
	own, _, _ = strings.Cut(own, "\n")
	_, shares, _ := strings.Cut(own, "connected")
	for share := range strings.FieldsSeq(shares) {
		from, to, _ := strings.Cut(share, "-")
		first, err := strconv.Atoi(from)
		if last, _ := strconv.Atoi(cmp.Or(to, from)); err == nil && first <= slot && slot <= last {
			return true
		}
	}
	return false
}

// ReplicasOf returns the running nodes that follow a master.
func (c *Cluster) ReplicasOf(master *Server) []*Server {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(node *Server) bool {
		return !node.Says("master_port:"+master.port()+"\r", "info", "replication")
	})
}

// MoveSlot moves a key's slot to another master, a key at a time. If there is a
// function between, it is called before each key and after the last.
func (c *Cluster) MoveSlot(key string, to *Server, between func()) error {
	from := c.Master(key)
	if from == nil || from == to {
		return fmt.Errorf("no other master has %s", key)
	}
	slot := from.Do("cluster", "keyslot", key).Val()
	err := errors.Join(
		to.Do("cluster", "setslot", slot, "importing", c.id(from)).Err(),
		from.Do("cluster", "setslot", slot, "migrating", c.id(to)).Err())
	for err == nil {
		if between != nil {
			between()
		}
		var keys []string
		if keys, err = from.Do("cluster", "getkeysinslot", slot, 1).StringSlice(); err == nil && len(keys) == 0 {
			return errors.Join(
				to.Do("cluster", "setslot", slot, "node", c.id(to)).Err(),
				from.Do("cluster", "setslot", slot, "node", c.id(to)).Err())
		} else if err == nil {
			migrate := []any{"migrate", "127.0.0.1", to.port(), keys[0], 0, 5000}
			if to.password != "" {
				migrate = append(migrate, "auth", to.password)
			}
			err = from.Do(migrate...).Err()
		}
	}
	return err
}

// Close kills the nodes and removes their files.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		node.Close()
	}
}
