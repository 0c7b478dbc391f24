package watch

import (
	"net"
	"os"
	"reflect"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// bothWays runs a test on a tree, and on a namespace. In either the server is its own client.
func bothWays(t *testing.T, test func(t *testing.T, s *server, open func(int, []runner.Port) *Watcher, host string)) {
	bothFamilies(t, func(t *testing.T, host string) {
		t.Run("tree", func(t *testing.T) { test(t, startServer(t, syscall.SysProcAttr{}), Tree, host) })
		t.Run("namespace", func(t *testing.T) {
			test(t, startContained(t), Namespace, map[string]string{"127.0.0.1": "0.0.0.0", "::1": "::"}[host])
		})
	})
}

func startContained(t *testing.T) *server {
	s := startServer(t, syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	})
	s.do("loopback")
	return s
}

func TestABindOnAContainersLoopbackIsNoBind(t *testing.T) {
	bothFamilies(t, func(t *testing.T, host string) {
		s := startContained(t)
		port, address := newPort(t, "tcp", host)
		s.do("serve tcp", address)
		expect(t, s.watch(Namespace, port), runner.PortStatus{})
	})
}

func TestAChildsBindAndConnectionsOnEveryPortAreSeen(t *testing.T) {
	bothWays(t, func(t *testing.T, s *server, open func(int, []runner.Port) *Watcher, host string) {
		main, mainAddress := newPort(t, "tcp", host)
		extra, extraAddress := newPort(t, "tcp", host)
		w := s.watch(open, main, extra)
		s.do("serve tcp", extraAddress)
		s.do("serve udp", mainAddress)
		expect(t, w, runner.PortStatus{})
		s.do("serve tcp", mainAddress)
		expect(t, w, runner.PortStatus{Bound: true})
		s.do("dial tcp", mainAddress)
		s.do("dial tcp", extraAddress)
		expect(t, w, runner.PortStatus{Bound: true, Connections: 2})
		s.do("hangup")
		expect(t, w, runner.PortStatus{Bound: true})
		s.kill()
		testenv.Eventually(t, "an error for a process that has ended", func() bool { _, err := w.Look(); return err != nil })
	})
}

func TestTheLastPacketMovesOnlyWithAPacket(t *testing.T) {
	bothWays(t, func(t *testing.T, s *server, open func(int, []runner.Port) *Watcher, host string) {
		port, address := newPort(t, "udp", host)
		w := s.watch(open, port)
		expect(t, w, runner.PortStatus{})
		s.do("serve udp", address)
		expect(t, w, runner.PortStatus{Bound: true})
		for range 2 {
			before := time.Now()
			s.do("dial udp", address)
			status := settled(t, w)
			if status.LastPacket.Before(before) {
				t.Fatalf("the last packet came at %v, before %v", status.LastPacket, before)
			}
			expect(t, w, status)
		}
	})
}

func TestAStrangerOnThePortCountsForNothing(t *testing.T) {
	t.Parallel()
	for _, network := range []string{"tcp", "udp"} {
		s, stranger := startServer(t, syscall.SysProcAttr{}), startServer(t, syscall.SysProcAttr{})
		port, address := newPort(t, network, "127.0.0.1")
		w := s.watch(Tree, port)
		stranger.do("serve", network, address)
		stranger.do("dial", network, address)
		expect(t, w, runner.PortStatus{})
		s.do("serve", network, "127.0.0.2"+address[len("127.0.0.1"):])
		expect(t, w, runner.PortStatus{Bound: true})
	}
}

func TestPlayersOfAServerThatHasNotGotToThemCount(t *testing.T) {
	t.Parallel()
	s := startServer(t, syscall.SysProcAttr{})
	tcp, tcpAddress := newPort(t, "tcp", "127.0.0.1")
	udp, udpAddress := newPort(t, "udp", "127.0.0.1")
	w := s.watch(Tree, tcp, udp)
	s.do("hold tcp", tcpAddress)
	s.do("hold udp", udpAddress)
	expect(t, w, runner.PortStatus{Bound: true})
	for network, address := range map[string]string{"tcp": tcpAddress, "udp": udpAddress} {
		conn, _ := net.Dial(network, address)
		defer conn.Close()
		conn.Write([]byte{1})
	}
	status := settled(t, w)
	if status.Connections != 1 || status.LastPacket.IsZero() {
		t.Fatalf("saw %+v", status)
	}
	expect(t, w, status)
}

func TestAServerThatHidesItsStampsIsBoundAndInUse(t *testing.T) {
	t.Parallel()
	s := startServer(t, syscall.SysProcAttr{})
	port, address := newPort(t, "udp", "127.0.0.1")
	w := s.watch(Tree, port)
	s.do("timestamp udp", address)
	settled(t, w)
	before := time.Now()
	s.do("dial udp", address)
	if status := settled(t, w); !status.Bound || status.LastPacket.Before(before) {
		t.Fatalf("saw %+v", status)
	}
}

func TestTheWatcherDoesNotKeepAPortBound(t *testing.T) {
	t.Parallel()
	s := startServer(t, syscall.SysProcAttr{})
	port, address := newPort(t, "udp", "127.0.0.1")
	s.do("serve udp", address)
	expect(t, s.watch(Tree, port), runner.PortStatus{Bound: true})
	s.kill()
	testenv.Eventually(t, "the port to be free", func() bool {
		conn, err := net.ListenPacket("udp", address)
		return err == nil && conn.Close() == nil
	})
}

func TestNetlinkAndProcAgree(t *testing.T) {
	bothFamilies(t, func(t *testing.T, host string) {
		s := startServer(t, syscall.SysProcAttr{})
		port, address := newPort(t, "tcp", host)
		s.do("serve tcp", address)
		s.do("serve udp", address)
		s.do("dial tcp", address)
		for k := range readings {
			if _, err := netlinkTable(k); err != nil {
				t.Skip("this kernel has no sock_diag:", err)
			}
			// A table that changes while it is read may skip a row.
			testenv.Eventually(t, "the same socket both ways", func() bool {
				fast, _ := netlinkTable(k)
				slow, _ := procTable(os.Getpid(), k)
				return len(fast[port.Inside]) == 1 && reflect.DeepEqual(fast[port.Inside], slow[port.Inside])
			})
		}
	})
}
