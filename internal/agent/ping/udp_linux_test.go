package ping

import (
	"fmt"
	"net"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestReplyComesFromTheAddressThatWasAsked(t *testing.T) {
	// The socket has all addresses, but only those of the loopback device.
	loopback := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		raw.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") })
		return err
	}}
	for _, network := range []string{"udp", "udp4"} {
		packets, err := loopback.ListenPacket(t.Context(), network, ":0")
		must.Do(t, err)
		conn := packets.(*net.UDPConn)
		defer conn.Close()
		must.Do(t, askForDestinations(conn))
		go echoPackets(conn, newLimiter(defaultLimits))
		// A connected socket hears only the address that it dialled.
		exchange(t, fmt.Sprint("127.0.0.2:", conn.LocalAddr().(*net.UDPAddr).Port), 1, "a")
	}
}
