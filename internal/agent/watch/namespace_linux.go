package watch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
)

// namespace is a container's network. Reading its TCP table walks that of the whole machine,
// so its counters are asked first, which mostly show that there is nothing to find.
type namespace struct {
	procDir
	ports []runner.Port
	// packets is the count of UDP packets at the last look.
	packets uint64
}

func openNamespace(pid int, ports []runner.Port) (subject, error) {
	dir, err := openProcDir(pid)
	return &namespace{procDir: dir, ports: ports}, err
}

func (n *namespace) look(sight *runner.Sight) (err error) {
	if !sight.Bound {
		if sight.Bound, err = n.bound(); !sight.Bound {
			return err
		}
	}
	var snmp string
	if slices.ContainsFunc(n.ports, isUDP) {
		snmp, err = n.readBoth("snmp")
	} else {
		snmp, err = n.read("net/snmp")
	}
	if err != nil {
		return err
	}
	counters := parseCounters(snmp)
	if slices.ContainsFunc(n.ports, isUDP) {
		packets, known := counters["UdpInDatagrams"]
		if packets += counters["Udp6InDatagrams"]; !known || packets != n.packets {
			n.packets, sight.LastPacket = packets, time.Now()
		}
	}
	if open, known := counters["TcpCurrEstab"]; known && open == 0 {
		sight.Connections = 0
		return nil
	}
	sight.Connections, err = n.countConnections()
	return err
}

func (n *namespace) bound() (bool, error) {
	main, protocol := n.ports[0], "TCP"
	if isUDP(main) {
		protocol = "UDP"
	}
	if use, err := n.readBoth("sockstat"); err == nil && unused(use, protocol) && unused(use, protocol+"6") {
		return false, nil
	}
	found, err := n.sockets(boundKind(main))
	// No player can reach a container's loopback.
	return slices.ContainsFunc(found[main.Inside], func(s socket) bool { return !s.loopback }), err
}

func unused(sockstat, protocol string) bool {
	_, rest, _ := strings.Cut(sockstat, fmt.Sprintf("\n%s: inuse ", protocol))
	return strings.HasPrefix(rest, "0")
}

func (n *namespace) countConnections() (open int, err error) {
	var found table
	for _, port := range n.ports {
		if isUDP(port) {
			continue
		}
		if found == nil {
			if found, err = n.sockets(connections); err != nil {
				return 0, err
			}
		}
		open += len(found[port.Inside])
	}
	return open, nil
}

// parseCounters reads the TCP and UDP counters of snmp, where a line of names precedes a line of
// values, and of snmp6, which has a name and a value on each line.
func parseCounters(text string) map[string]uint64 {
	counters := map[string]uint64{}
	var names []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "Tcp") && !strings.HasPrefix(line, "Udp") {
			continue
		}
		fields := strings.Fields(line)
		group, grouped := strings.CutSuffix(fields[0], ":")
		switch {
		case !grouped:
			counters[group], _ = strconv.ParseUint(fields[len(fields)-1], 10, 64)
		case len(names) == len(fields) && names[0] == fields[0]:
			for i := 1; i < len(fields); i++ {
				counters[group+names[i]], _ = strconv.ParseUint(fields[i], 10, 64) // only a limit is ever negative
			}
		default:
			names = fields
		}
	}
	return counters
}
