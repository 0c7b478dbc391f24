package watch

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// The sizes of inet_diag_req_v2 and inet_diag_msg, and where their fields lie: see sock_diag(7).
const (
	requestBytes, requestStates                                          = 56, 4
	replyBytes, replyPort, replyPeer, replyAddress, replyQueue, replyIno = 72, 4, 6, 8, 56, 68
)

// netlinkTable reads a table through netlink. Unlike /proc/net/tcp, that lists the listeners without
// a walk through every connection of the machine.
func netlinkTable(k kind) (table, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	found, buffer := table{}, make([]byte, 32<<10)
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		if err := unix.Sendto(fd, dumpRequest(family, k), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
			return nil, err
		}
		for done := false; !done; {
			n, err := unix.Read(fd, buffer)
			if err == nil {
				done, err = found.addReplies(buffer[:n])
			}
			if err != nil && !errors.Is(err, unix.EINTR) {
				return nil, err
			}
		}
	}
	return found, nil
}

func dumpRequest(family uint8, k kind) []byte {
	message := make([]byte, unix.NLMSG_HDRLEN+requestBytes)
	binary.NativeEndian.PutUint32(message, uint32(len(message)))
	binary.NativeEndian.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(message[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	request := message[unix.NLMSG_HDRLEN:]
	request[0], request[1] = family, k.protocol
	binary.NativeEndian.PutUint32(request[requestStates:], k.states)
	return message
}

func (t table) addReplies(packet []byte) (done bool, err error) {
	messages, err := syscall.ParseNetlinkMessage(packet)
	if err != nil {
		return false, err
	}
	for _, message := range messages {
		data := message.Data
		switch {
		case message.Header.Type == unix.NLMSG_DONE, message.Header.Type == unix.NLMSG_ERROR:
			if len(data) >= 4 && binary.NativeEndian.Uint32(data) != 0 {
				return false, unix.Errno(-int32(binary.NativeEndian.Uint32(data)))
			}
			return true, nil
		case len(data) < replyBytes:
			return false, unix.EBADMSG
		}
		port := int(binary.BigEndian.Uint16(data[replyPort:]))
		address := netip.AddrFrom16([16]byte(data[replyAddress:]))
		if data[0] == unix.AF_INET {
			address = netip.AddrFrom4([4]byte(data[replyAddress:]))
		}
		t[port] = append(t[port], socket{
			loopback: address.IsLoopback(),
			peer:     int(binary.BigEndian.Uint16(data[replyPeer:])),
			inode:    binary.NativeEndian.Uint32(data[replyIno:]),
			unread:   binary.NativeEndian.Uint32(data[replyQueue:]),
		})
	}
	return false, nil
}
