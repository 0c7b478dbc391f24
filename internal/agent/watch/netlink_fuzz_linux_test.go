package watch

import (
	"encoding/binary"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func netlinkRow(address netip.Addr, port uint16, s socket) []byte {
	message := make([]byte, unix.NLMSG_HDRLEN+replyBytes)
	binary.NativeEndian.PutUint32(message, uint32(len(message)))
	binary.NativeEndian.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	data := message[unix.NLMSG_HDRLEN:]
	if data[0] = unix.AF_INET6; address.Is4() {
		data[0] = unix.AF_INET
	}
	binary.BigEndian.PutUint16(data[replyPort:], port)
	copy(data[replyAddress:], address.AsSlice())
	binary.NativeEndian.PutUint32(data[replyQueue:], s.unread)
	binary.NativeEndian.PutUint32(data[replyIno:], s.inode)
	return message
}

func FuzzNetlinkGivesTheSocketThatWasWritten(f *testing.F) {
	for _, text := range []string{"127.0.0.1", "0.0.0.0", "1.0.0.127", "::1", "::ffff:127.0.0.1", "2001:db8::1"} {
		address := netip.MustParseAddr(text)
		for _, raw := range [][]byte{address.AsSlice(), netlinkRow(address, 80, socket{})} {
			f.Add(raw, uint16(7777), uint32(1<<31), uint32(768))
			f.Add(raw, uint16(0), uint32(0), uint32(0))
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte, port uint16, inode, unread uint32) {
		table{}.addReplies(raw) // no packet may cause a panic

		address, ok := netip.AddrFromSlice(raw)
		if !ok {
			address = netip.AddrFrom16([16]byte(append(slices.Clone(raw), make([]byte, 16)...)))
		}
		s := socket{inode: inode, unread: unread, loopback: address.IsLoopback()}
		want, got := table{int(port): {s}}, table{}
		if done, err := got.addReplies(netlinkRow(address, port, s)); done || err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("netlink gives %v, %v; want %v", got, err, want)
		}
	})
}
