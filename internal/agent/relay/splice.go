package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// side is a connection whose directions end apart.
type side interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// secured is a player's side.
type secured struct {
	*tls.Conn
	tcp *net.TCPConn
}

// CloseWrite ends both layers, since a client may heed either.
func (s secured) CloseWrite() error { return errors.Join(s.Conn.CloseWrite(), s.tcp.CloseWrite()) }

// Close does not wait to say goodbye, and so tells a broken stream from a finished one.
func (s secured) Close() error { return s.tcp.Close() }

// splice copies both ways until both have ended. Once one has, the other must keep moving:
// a peer that has left looks the same as one that has only finished sending.
func splice(ctx context.Context, a, b side, patience time.Duration) {
	drop := func() { _, _ = a.Close(), b.Close() }
	defer context.AfterFunc(ctx, drop)()
	stalled := time.AfterFunc(patience, drop)
	stalled.Stop()
	defer stalled.Stop()

	var halfClosed atomic.Bool
	moved := func() {
		if halfClosed.Load() {
			stalled.Reset(patience)
		}
	}
	carry := func(to, from side) {
		if err := pump(to, from, moved); err != nil {
			drop()
			return
		}
		halfClosed.Store(true)
		moved()
	}
	var other sync.WaitGroup
	other.Go(func() { carry(a, b) })
	carry(b, a)
	other.Wait()
}

// pump copies one way and passes the end on. It fails only if from breaks: when to takes
// no more, its last words may still be on their way back.
func pump(to, from side, moved func()) error {
	// Games send little at a time, and each connection holds two of these.
	buffer := make([]byte, 8<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return nil //nolint:nilerr // the other direction meets the same end
			}
			moved()
		}
		if errors.Is(err, io.EOF) {
			_ = to.CloseWrite() // likewise
			return nil
		} else if err != nil {
			return err
		}
	}
}
