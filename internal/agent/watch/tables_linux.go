package watch

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// table holds sockets of IPv4 and IPv6 by their local port.
type table map[int][]socket

// kind chooses sockets by their protocol and a mask of their states.
type kind struct {
	protocol uint8
	states   uint32
}

var (
	listeners   = kind{unix.IPPROTO_TCP, 1 << unix.BPF_TCP_LISTEN}
	connections = kind{unix.IPPROTO_TCP, 1 << unix.BPF_TCP_ESTABLISHED}
	datagrams   = kind{unix.IPPROTO_UDP, 1<<unix.BPF_TCP_CLOSE | 1<<unix.BPF_TCP_ESTABLISHED}
)

// boundKind is the kind of socket that binding a port makes.
func boundKind(port runner.Port) kind {
	if isUDP(port) {
		return datagrams
	}
	return listeners
}

// How old a shared reading may be: for a server that is starting, and for one that has started.
const (
	fresh  = 2 * time.Millisecond
	recent = 250 * time.Millisecond
)

// readings holds the last reading of each table of this process's own namespace, for all trees.
var readings = map[kind]*reading{listeners: {}, connections: {}, datagrams: {}}

type reading struct {
	mu    sync.Mutex
	at    time.Time
	table table
}

// sharedTable returns a table that nobody may change.
func sharedTable(k kind, age time.Duration) (table, error) {
	oldest := time.Now().Add(-age)
	r := readings[k]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.at.Before(oldest) {
		found, err := ownTable(k)
		if err != nil {
			return nil, err
		}
		r.at, r.table = time.Now(), found
	}
	return r.table, nil
}

func ownTable(k kind) (table, error) {
	if found, err := netlinkTable(k); err == nil {
		return found, nil
	}
	// A sandbox, or a kernel without the module, leaves the slow way.
	return procTable(os.Getpid(), k)
}
