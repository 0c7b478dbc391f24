package watch

import (
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// tree is a process and its descendants, which share this process's network namespace.
type tree struct {
	procDir
	ports []runner.Port
	owner owner
	// unread is what waited in each UDP socket at the last look.
	unread map[uint32]uint32
}

func openTree(pid int, ports []runner.Port) (subject, error) {
	dir, err := openProcDir(pid)
	return &tree{procDir: dir, ports: ports, owner: owner{root: pid}}, err
}

func (t *tree) look(status *runner.PortStatus) error {
	if err := t.check(); err != nil {
		return err
	}
	t.owner.expire()
	if !status.Bound {
		main := t.ports[0]
		own, _, err := t.own(boundKind(main), main.Inside, fresh)
		if status.Bound = len(own) > 0 && (!main.Outside || slices.ContainsFunc(own, isReachable)); !status.Bound {
			return err
		}
	}
	open, unread := 0, map[uint32]uint32{}
	for _, port := range t.ports {
		if isUDP(port) {
			if err := t.notePackets(port.Inside, &status.LastPacket, unread); err != nil {
				return err
			}
			continue
		}
		n, err := t.countConnections(port.Inside)
		if err != nil {
			return err
		}
		open += n
	}
	status.Connections, t.unread = open, unread
	return nil
}

func (t *tree) bindings(port runner.Port) []socket {
	own, _, _ := t.own(boundKind(port), port.Inside, fresh) // the next look says why some may be missing
	return own
}

// own returns the tree's sockets on a port, and counts those that nobody has accepted yet.
// With an error, there may be more.
func (t *tree) own(k kind, port int, age time.Duration) (own []socket, waiting int, err error) {
	all, err := sharedTable(k, age)
	for _, s := range all[port] {
		if s.inode == 0 {
			waiting++
		} else if held, unsure := t.owner.holds(s.inode); held {
			own = append(own, s)
		} else if unsure != nil {
			err = unsure
		}
	}
	return own, waiting, err
}

func (t *tree) countConnections(port int) (int, error) {
	accepted, waiting, err := t.own(connections, port, recent)
	if err != nil || waiting == 0 {
		return len(accepted), err
	}
	listening, _, err := t.own(listeners, port, recent)
	if len(listening) == 0 {
		return len(accepted), err
	}
	return len(accepted) + waiting, nil
}

// notePackets moves last on to the latest packet that came to a port.
func (t *tree) notePackets(port int, last *time.Time, unread map[uint32]uint32) error {
	own, _, err := t.own(datagrams, port, recent)
	t.owner.notePackets(own, last, t.unread, unread)
	return err
}
