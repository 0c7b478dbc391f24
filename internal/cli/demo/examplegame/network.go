package examplegame

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	longestLine = 1024
	// idleTimeout drops a silent peer. Over UDP nothing else shows that one has gone.
	idleTimeout  = 2 * time.Minute
	mostUDPPeers = 1024
)

// peer is the far end of a conversation in lines.
type peer interface {
	// receive waits for a line, and is false once the peer is gone.
	receive() (line string, ok bool)
	send(line string)
	close()
}

// listen binds one port for both transports.
func listen(host, port string) (net.Listener, net.PacketConn, error) {
	for tries := 1; ; tries++ {
		tcp, err := net.Listen("tcp", net.JoinHostPort(host, port))
		if err != nil {
			return nil, nil, err
		}
		udp, err := net.ListenPacket("udp", tcp.Addr().String())
		if err == nil {
			return tcp, udp, nil
		}
		_ = tcp.Close()
		// A port that the system chose for TCP may be taken for UDP.
		if port != "0" || tries == 10 {
			return nil, nil, err
		}
	}
}

type tcpPeer struct {
	conn  net.Conn
	lines *bufio.Scanner
}

func acceptTCP(listener net.Listener, serve func(peer)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // out of file descriptors, most likely
			continue
		}
		p := &tcpPeer{conn, bufio.NewScanner(conn)}
		p.lines.Buffer(nil, longestLine)
		go serve(p)
	}
}

func (p *tcpPeer) receive() (string, bool) {
	ok := p.conn.SetReadDeadline(time.Now().Add(idleTimeout)) == nil && p.lines.Scan()
	return p.lines.Text(), ok
}

// send drops a peer that has stopped reading, which would otherwise hold up the match.
func (p *tcpPeer) send(line string) {
	_ = p.conn.SetWriteDeadline(time.Now().Add(2 * time.Second)) // if it fails, so does the write
	if _, err := p.conn.Write([]byte(line + "\n")); err != nil {
		p.close()
	}
}

func (p *tcpPeer) close() { _ = p.conn.Close() }

type udpPeer struct {
	conn    net.PacketConn
	address net.Addr
	inbox   chan string
	gone    chan struct{}
	forget  func()
}

// acceptUDP makes a peer of each address that sends a datagram.
func acceptUDP(conn net.PacketConn, serve func(peer)) {
	var mu sync.Mutex
	peers := map[string]*udpPeer{}
	find := func(address net.Addr) *udpPeer {
		mu.Lock()
		defer mu.Unlock()
		key := address.String()
		if peers[key] == nil && len(peers) < mostUDPPeers {
			p := &udpPeer{conn: conn, address: address, inbox: make(chan string, 16), gone: make(chan struct{})}
			p.forget = sync.OnceFunc(func() {
				mu.Lock()
				defer mu.Unlock()
				delete(peers, key)
				close(p.gone)
			})
			peers[key] = p
			go serve(p)
		}
		return peers[key]
	}
	for buffer := make([]byte, longestLine); ; {
		n, address, err := conn.ReadFrom(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue
		}
		if p := find(address); p != nil {
			for line := range strings.Lines(string(bytes.TrimSpace(buffer[:n]))) {
				select {
				case p.inbox <- line:
				default: // lost, as any datagram may be
				}
			}
		}
	}
}

func (p *udpPeer) receive() (string, bool) {
	select {
	case line := <-p.inbox:
		return line, true
	case <-p.gone:
	case <-time.After(idleTimeout):
	}
	return "", false
}

func (p *udpPeer) send(line string) {
	select {
	case <-p.gone:
	default:
		_, _ = p.conn.WriteTo([]byte(line+"\n"), p.address) // lost, as any datagram may be
	}
}

func (p *udpPeer) close() { p.forget() }
