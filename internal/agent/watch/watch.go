// Package watch tells from outside whether a game server has bound its port, and whether it is
// in use. It never connects: a probe would look like a player.
package watch

import (
	"errors"
	"sync"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// Watcher watches the ports of one server. It is safe for concurrent use.
type Watcher struct {
	mu      sync.Mutex
	subject subject
	// seen is the last status.
	seen runner.PortStatus
	// err is why it cannot look at all.
	err error
}

// subject is a process tree or a network namespace.
type subject interface {
	// look brings the last status up to date.
	look(status *runner.PortStatus) error
	close()
}

// Tree watches the sockets that pid and its descendants hold on each [runner.Port.Inside].
func Tree(pid int, ports []runner.Port) *Watcher { return newWatcher(openTree, pid, ports) }

// Namespace watches all sockets of pid's network namespace on each [runner.Port.Inside].
// If one of the ports is UDP, a packet to any port of the namespace counts.
func Namespace(pid int, ports []runner.Port) *Watcher { return newWatcher(openNamespace, pid, ports) }

func newWatcher(open func(int, []runner.Port) (subject, error), pid int, ports []runner.Port) *Watcher {
	if len(ports) == 0 {
		return &Watcher{err: errors.New("there is no port to watch")}
	}
	s, err := open(pid, ports)
	return &Watcher{subject: s, err: err}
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
	return w.seen, err
}

// Close lets go of the process. Look fails from then on.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.subject.close()
		w.err = errors.New("the process is no longer watched")
	}
}
