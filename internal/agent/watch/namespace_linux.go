package watch

import (
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
)

// namespace is a container's network. Reading its TCP table walks that of the whole machine,
// so its counters are asked first, which mostly show that there is nothing to find.
type namespace struct {
	procDir
	ports []runner.Port
	// packets is the count of UDP packets at the last look.
	packets float64
	owner   owner
	// unread is what waited in each UDP socket then, and nil before the first.
	unread map[uint32]uint32
}

func openNamespace(pid int, ports []runner.Port) (subject, error) {
	dir, err := openProcDir(pid)
	return &namespace{procDir: dir, ports: ports, owner: owner{root: pid}}, err
}

func (n *namespace) look(status *runner.PortStatus) (err error) {
	if err := n.check(); err != nil {
		return err
	}
	if !status.Bound {
		if status.Bound, err = n.bound(); !status.Bound {
			return err
		}
	}
	process, err := procfs.NewProc(n.pid)
	if err != nil {
		return err
	}
	counters, err := process.Snmp()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(n.ports, isUDP) {
		ipv6, err := process.Snmp6()
		if err != nil {
			return err
		}
		packets := orZero(counters.Udp.InDatagrams) + orZero(ipv6.Udp6.InDatagrams)
		// The first look has the kernel keep the sockets' timestamps.
		if came := counters.Udp.InDatagrams == nil || packets != n.packets; came || n.unread == nil {
			last, err := n.lastPacket()
			if err != nil {
				return err
			}
			if n.packets = packets; came && last.After(status.LastPacket) {
				status.LastPacket = last
			}
		}
	}
	if counters.CurrEstab != nil && *counters.CurrEstab == 0 {
		status.Connections = 0
		return nil
	}
	status.Connections, err = n.countConnections()
	return err
}

// lastPacket passes over other sockets, such as those for DNS or a master server.
func (n *namespace) lastPacket() (last time.Time, err error) {
	found, err := procTable(n.pid, datagrams)
	unread := map[uint32]uint32{}
	n.owner.expire()
	for _, port := range n.ports {
		if isUDP(port) {
			n.owner.notePackets(found[port.Inside], &last, n.unread, unread)
		}
	}
	n.unread = unread
	return last, err
}

func (n *namespace) bindings(port runner.Port) []socket {
	found, _ := procTable(n.pid, boundKind(port)) // the next look says why there is none
	return found[port.Inside]
}

func orZero(counter *float64) float64 {
	if counter == nil {
		return 0
	}
	return *counter
}

func (n *namespace) bound() (bool, error) {
	main, protocol := n.ports[0], "TCP"
	if isUDP(main) {
		protocol = "UDP"
	}
	if dir, err := procfs.NewFS(proctree.Path(n.pid, "")); err == nil && unused(dir.NetSockstat, protocol) && unused(dir.NetSockstat6, protocol+"6") {
		return false, nil
	}
	found, err := procTable(n.pid, boundKind(main))
	// No player can reach a container's loopback.
	return slices.ContainsFunc(found[main.Inside], isReachable), err
}

func unused(read func() (*procfs.NetSockstat, error), protocol string) bool {
	use, err := read()
	return err == nil && slices.ContainsFunc(use.Protocols, func(p procfs.NetSockstatProtocol) bool { return p.Protocol == protocol && p.InUse == 0 })
}

func (n *namespace) countConnections() (open int, err error) {
	var found table
	for _, port := range n.ports {
		if isUDP(port) {
			continue
		}
		if found == nil {
			if found, err = procTable(n.pid, connections); err != nil {
				return 0, err
			}
		}
		open += len(found[port.Inside])
	}
	return open, nil
}
