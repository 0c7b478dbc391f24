// Package watch tells from outside whether a game server has bound its port, and whether it is
// in use. It never connects: a probe would look like a player.
package watch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/registry/api"
)

// Watcher watches the ports of one server. It is safe for concurrent use.
type Watcher struct {
	mu      sync.Mutex
	subject subject
	main    runner.Port
	// seen is the last status.
	seen        runner.PortStatus
	explainedAt time.Time
	// err is why it cannot look at all.
	err error
}

// subject is a process tree or a network namespace.
type subject interface {
	// look brings the last status up to date.
	look(status *runner.PortStatus) error
	// bindings returns its sockets on a port.
	bindings(port runner.Port) []socket
	close()
}

// Tree watches the sockets that pid and its descendants hold on each [runner.Port.Inside].
func Tree(pid int, ports []runner.Port) *Watcher { return newWatcher(openTree, pid, ports) }

// Namespace watches all sockets of pid's network namespace on each [runner.Port.Inside].
// Where its sockets cannot be borrowed, a UDP packet to any port of the namespace counts.
func Namespace(pid int, ports []runner.Port) *Watcher { return newWatcher(openNamespace, pid, ports) }

func newWatcher(open func(int, []runner.Port) (subject, error), pid int, ports []runner.Port) *Watcher {
	if len(ports) == 0 {
		return &Watcher{err: errors.New("there is no port to watch")}
	}
	s, err := open(pid, ports)
	return &Watcher{subject: s, main: ports[0], err: err, explainedAt: time.Now().Add(explainEvery/4 - explainEvery)}
}

// Look tells what the ports show, or showed a quarter of a second ago at most; a bind shows at
// once. Bound stays set when the server closes its port again, as some do for a match. Where
// only the time of the last packet cannot be learnt, it is now.
func (w *Watcher) Look() (runner.PortStatus, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.seen, w.err
	}
	err := w.subject.look(&w.seen)
	if w.seen.Bound {
		w.seen.Misbound = ""
	} else if time.Since(w.explainedAt) > explainEvery {
		w.seen.Misbound, w.explainedAt = w.explain(), time.Now()
	}
	return w.seen, err
}

// explainEvery spares a start most of the looks for a wrong bind.
const explainEvery = 400 * time.Millisecond

func (w *Watcher) explain() string {
	if own := w.subject.bindings(w.main); len(own) > 0 && !slices.ContainsFunc(own, isReachable) {
		return fmt.Sprintf("it has bound port %d on loopback (127.0.0.1) alone, where no player can reach it; have it bind all addresses (0.0.0.0)", w.main.Inside)
	}
	other := runner.Port{Inside: w.main.Inside, Transport: api.TransportUDP}
	if isUDP(w.main) {
		other.Transport = api.TransportTCP
	}
	if len(w.subject.bindings(other)) > 0 {
		return fmt.Sprintf("it has bound port %d for %s, and the transport is %s; use --transport %[2]s", w.main.Inside, other.Transport, cmp.Or(w.main.Transport, api.TransportTCP))
	}
	return ""
}

// socket is a row of one of the kernel's tables.
type socket struct {
	// inode is 0 for a connection that waits to be accepted.
	inode uint32
	// unread grows with each packet that waits in a UDP socket.
	unread uint32
	// loopback says that its own address is one.
	loopback bool
	// peer is the port at the other end of a connection.
	peer int
}

func isReachable(s socket) bool { return !s.loopback }

func isUDP(port runner.Port) bool { return port.Transport == api.TransportUDP }

// Close lets go of the process. Look fails from then on.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.subject.close()
		w.err = errors.New("the process is no longer watched")
	}
}
