package puppet

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/testing/must"
)

const word = "be-a-puppet"

// Command returns a command that takes these steps, then those on its input, and says "done"
// after each. It then runs until a signal ends it.
//
//	serve NETWORK ADDRESS   echo, over TCP or UDP
//	stamp udp ADDRESS       the same, with SO_TIMESTAMP set
//	hold NETWORK ADDRESS    bind, and never accept or read
//	dial NETWORK ADDRESS    send a byte and wait for its echo
//	hangup                  close all that was dialled
//	loopback                bring up the interface of a new network namespace
//	exit                    exit with 7
func Command(steps ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, word}, steps...)
}

// Port returns a port that is free on loopback, below those that the kernel hands out by itself.
func Port(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 10000 + rand.N(10000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		if tcp, err := net.Listen("tcp", address); err == nil {
			tcp.Close()
			if udp, err := net.ListenPacket("udp", address); err == nil {
				udp.Close()
				return port
			}
		}
	}
	t.Fatal("found no free port")
	return 0
}

func init() {
	if len(os.Args) < 2 || os.Args[1] != word {
		return
	}
	for _, step := range os.Args[2:] {
		take(step)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		take(lines.Text())
	}
	for {
		_ = unix.Pause()
	}
}

// held and dialled keep sockets from the garbage collector, which would close them.
var held, dialled []io.Closer

func take(step string) {
	words := append(strings.Fields(step), "", "", "")
	switch verb, network, address := words[0], words[1], words[2]; {
	case verb == "exit":
		os.Exit(7)
	case verb == "loopback":
		request := must.Get(unix.NewIfreq("lo"))
		request.SetUint16(unix.IFF_UP)
		must.Get(0, unix.IoctlIfreq(must.Get(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)), unix.SIOCSIFFLAGS, request))
	case verb == "hangup":
		for _, conn := range dialled {
			conn.Close()
		}
	case verb == "dial":
		conn := must.Get(net.Dial(network, address))
		dialled = append(dialled, conn)
		must.Get(conn.Write([]byte{1}))
		must.Get(conn.Read([]byte{0}))
	case network == "udp":
		conn := must.Get(net.ListenPacket(network, address)).(*net.UDPConn)
		if held = append(held, conn); verb == "stamp" {
			must.Get(0, must.Get(conn.SyscallConn()).Control(func(fd uintptr) {
				must.Get(0, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMP, 1))
			}))
		}
		if verb != "hold" {
			go echoPackets(conn)
		}
	default:
		listener := must.Get(net.Listen(network, address))
		if held = append(held, listener); verb != "hold" {
			go echoStreams(listener)
		}
	}
	fmt.Println("done")
}

func echoPackets(conn net.PacketConn) {
	for packet := make([]byte, 64); ; {
		if n, from, err := conn.ReadFrom(packet); err == nil {
			_, _ = conn.WriteTo(packet[:n], from)
		}
	}
}

func echoStreams(listener net.Listener) {
	for {
		conn := must.Get(listener.Accept())
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}()
	}
}
