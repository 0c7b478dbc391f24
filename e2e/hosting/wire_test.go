//go:build linux

package hosting

import (
	"io"
	"net"
	"sync"

	"github.com/usher-rooms/usher/internal/testing/must"
)

// wire leads TCP connections on, unless it is cut.
type wire struct {
	addr  string
	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func (s *studio) newWire(host, to string) *wire {
	listener := must.Get(net.Listen("tcp", host+":0"))
	w := &wire{addr: listener.Addr().String()}
	s.t.Cleanup(func() { listener.Close(); w.cut(true) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			w.lead(near, to)
		}
	}()
	return w
}

func (w *wire) lead(near net.Conn, to string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isCut {
		near.Close()
	} else if far, err := net.Dial("tcp", to); err != nil {
		near.Close()
	} else {
		w.conns = append(w.conns, near, far)
		go func() { io.Copy(far, near); far.Close() }()
		go func() { io.Copy(near, far); near.Close() }()
	}
}

func (w *wire) cut(isCut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		conn.Close()
	}
	w.isCut, w.conns = isCut, nil
}
