package ping

import (
	"errors"
	"hash/maphash"
	"net"
	"net/netip"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

func echoPackets(conn *net.UDPConn, limiter *limiter) {
	loops := &loopBreaker{seed: maphash.MakeSeed()}
	ownPort := conn.LocalAddr().(*net.UDPAddr).AddrPort().Port()
	// One byte more shows that a packet was too large.
	packet, control := make([]byte, maxBytes+1), make([]byte, 128)
	for {
		n, controlBytes, _, from, err := conn.ReadMsgUDPAddrPort(packet, control)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil && n <= maxBytes && isClientPort(from.Port(), ownPort) && limiter.allow(from.Addr()) && loops.allow(from, packet[:n]) {
			_, _, _ = conn.WriteMsgUDPAddrPort(packet[:n], replySource(control[:controlBytes]), from) // lost, as any packet may be
		}
	}
}

// isClientPort is false for the ports of services, which may answer an answer.
func isClientPort(port, ownPort uint16) bool { return port >= 1024 && port != ownPort }

// mostRepeats is how often in a row the same bytes go back to the same sender.
const mostRepeats = 32

// loopBreaker ends the loop that one forged packet starts between two echoes on any ports, which
// may run too slowly for a rate limit. One drop ends it, and costs a real client one ping.
type loopBreaker struct {
	seed  maphash.Seed
	slots [1 << 14]struct{ tag, repeats uint32 }
}

func (b *loopBreaker) allow(from netip.AddrPort, packet []byte) bool {
	hash := maphash.Comparable(b.seed, from) ^ maphash.Bytes(b.seed, packet)
	slot := &b.slots[hash%uint64(len(b.slots))]
	if tag := uint32(hash >> 32); slot.tag != tag {
		slot.tag, slot.repeats = tag, 0
	}
	slot.repeats = (slot.repeats + 1) % (mostRepeats + 1)
	return slot.repeats != 0
}

// askForDestinations has the system say which address each packet came to. A socket on all
// addresses would otherwise answer from the route's, and the client's NAT would drop that.
func askForDestinations(conn *net.UDPConn) error {
	if !conn.LocalAddr().(*net.UDPAddr).IP.IsUnspecified() {
		return nil
	}
	err4 := ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
	err6 := ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)
	if err4 != nil && err6 != nil {
		return err4
	}
	return nil
}

// replySource turns the control message of a packet into that of its reply.
func replySource(control []byte) []byte {
	var v4 ipv4.ControlMessage
	var v6 ipv6.ControlMessage
	switch {
	case v4.Parse(control) == nil && v4.Dst != nil:
		return (&ipv4.ControlMessage{Src: v4.Dst}).Marshal()
	case v6.Parse(control) == nil && v6.Dst != nil:
		return (&ipv6.ControlMessage{Src: v6.Dst}).Marshal()
	}
	return nil
}
