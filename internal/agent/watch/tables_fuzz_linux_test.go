package watch

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const tableHead = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"

func procRow(address netip.Addr, port uint16, state uint8, s socket) string {
	var words strings.Builder
	for word := range slices.Chunk(address.AsSlice(), 4) {
		fmt.Fprintf(&words, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%4d: %s:%04X %[2]s:0000 %02[4]X 00000007:%08X 00:00000000 00000000  1000        0 %d 1 0000000000000000 100 0\n",
		port, &words, port, state, s.unread, s.inode)
}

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

func FuzzProcAndNetlinkGiveTheSocketThatWasWritten(f *testing.F) {
	for _, text := range []string{"127.0.0.1", "0.0.0.0", "1.0.0.127", "::1", "::ffff:127.0.0.1", "2001:db8::1"} {
		address := netip.MustParseAddr(text)
		for _, raw := range [][]byte{address.AsSlice(), []byte(tableHead + procRow(address, 80, unix.BPF_TCP_LISTEN, socket{})), netlinkRow(address, 80, socket{})} {
			f.Add(raw, uint16(7777), uint8(unix.BPF_TCP_LISTEN), uint32(1<<31), uint32(768))
			f.Add(raw, uint16(0), uint8(unix.BPF_TCP_ESTABLISHED), uint32(0), uint32(0))
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte, port uint16, state uint8, inode, unread uint32) {
		fromText, _ := parseTable(string(raw), listeners)
		fromPacket := table{}
		fromPacket.addReplies(raw)
		for _, found := range []table{fromText, fromPacket} {
			for port := range found {
				if port < 0 || port > 65535 {
					t.Fatalf("%q gives the port %d", raw, port)
				}
			}
		}

		address, ok := netip.AddrFromSlice(raw)
		if !ok {
			address = netip.AddrFrom16([16]byte(append(slices.Clone(raw), make([]byte, 16)...)))
		}
		s := socket{inode: inode, unread: unread, loopback: address.IsLoopback()}
		want, got := table{int(port): {s}}, table{}
		if done, err := got.addReplies(netlinkRow(address, port, s)); done || err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("netlink gives %v, %v; want %v", got, err, want)
		}
		if state != unix.BPF_TCP_LISTEN {
			want = table{}
		}
		row := procRow(address, port, state, s)
		if got, err := parseTable(tableHead+row+tableHead, listeners); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %v, %v; want %v", row, got, err, want)
		}
	})
}
