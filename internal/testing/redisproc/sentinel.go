package redisproc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const masterName = "usher"

// Sentinel is a master and its replicas under three sentinels, which take it for dead after 1.5 s.
type Sentinel struct {
	// Nodes are the first master, and then its replicas.
	Nodes     []*Server
	Sentinels []*Server
}

// StartSentinel runs nodes with more arguments and their sentinels, and returns once these could
// replace the master. The sentinels have no password of their own.
func StartSentinel(replicas int, args ...string) (*Sentinel, error) {
	g := &Sentinel{}
	if err := g.form(replicas, args); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Sentinel) form(replicas int, args []string) error {
	for i := range 1 + replicas {
		own := args
		if i > 0 {
			own = append([]string{"--replicaof", "127.0.0.1", g.Nodes[0].port()}, args...)
		}
		node, err := Start(own...)
		if err != nil {
			return err
		}
		g.Nodes = append(g.Nodes, node)
	}
	if err := g.Nodes[0].awaitReplicas(replicas); err != nil {
		return err
	}
	for range 3 {
		sentinel, err := start(g.configure)
		if err != nil {
			return err
		}
		g.Sentinels = append(g.Sentinels, sentinel)
	}
	return await("the sentinels to know each other and the replicas", func() bool {
		return !slices.ContainsFunc(g.Sentinels, func(sentinel *Server) bool {
			known := fmt.Sprint(sentinel.Do("sentinel", "replicas", masterName).Val())
			return strings.Count(known, "master-link-status ok") < replicas || !sentinel.Says("OK 3 usable", "sentinel", "ckquorum", masterName)
		})
	})
}

func (g *Sentinel) configure(s *Server) error {
	master, file := g.Nodes[0], filepath.Join(s.dir, "sentinel.conf")
	s.args = []string{file, "--sentinel"}
	text := fmt.Sprintf(`bind 127.0.0.1
port %s
dir %q
sentinel monitor %s 127.0.0.1 %s 2
sentinel down-after-milliseconds %[3]s 1500
sentinel failover-timeout %[3]s 4000
`, s.port(), s.dir, masterName, master.port())
	if master.password != "" {
		text += fmt.Sprintf("sentinel auth-pass %s %q\n", masterName, master.password)
	}
	return os.WriteFile(file, []byte(text), 0o600)
}

// StartLoneSentinel runs a sentinel whose arguments say what it watches.
func StartLoneSentinel(args ...string) (*Server, error) {
	return start(func(s *Server) error {
		file := filepath.Join(s.dir, "sentinel.conf")
		s.args = append([]string{file, "--sentinel", "--bind", "127.0.0.1", "--port", s.port(), "--dir", s.dir}, args...)
		return os.WriteFile(file, nil, 0o600)
	})
}

// URL returns the addresses of the sentinels and the master's name, as usher takes them.
func (g *Sentinel) URL() string {
	url := g.Sentinels[0].URL() + "?master_name=" + masterName
	for _, sentinel := range g.Sentinels[1:] {
		url += "&addr=" + sentinel.Addr
	}
	return url
}

// Master returns the node that most sentinels name, dead or alive, or nil when they do not agree.
func (g *Sentinel) Master() *Server {
	votes := map[string]int{}
	for _, sentinel := range g.Sentinels {
		address, _ := sentinel.Do("sentinel", "get-master-addr-by-name", masterName).StringSlice()
		votes[strings.Join(address, ":")]++
	}
	for _, node := range g.Nodes {
		if votes[node.Addr] > len(g.Sentinels)/2 {
			return node
		}
	}
	return nil
}

// Close kills all servers and removes their files.
func (g *Sentinel) Close() {
	for _, server := range slices.Concat(g.Sentinels, g.Nodes) {
		server.Close()
	}
}
