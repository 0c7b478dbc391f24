package server

import (
	"crypto/tls"
	"runtime"
	"time"

	"github.com/usher-rooms/usher/internal/server/httpio"
)

// longWait is a wait for a turn that shows more servers connecting than the front end can let in.
const longWait = 500 * time.Millisecond

// takeTurns has handshakes do their arithmetic in turn, one on each core. Thousands at once, as after a
// restart, would leave no CPU for beats, and each would take until its client had given up.
//
// A turn lasts from the client's hello until the answer is written, so no client can keep one.
func takeTurns(config *tls.Config, onLongWait func()) {
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		c, began := hello.Conn.(*conn), time.Now()
		if turns <- struct{}{}; time.Since(began) > longWait {
			onLongWait()
		}
		if c.turn.Store(&turns); c.hasLeft() {
			c.endTurn()
			return nil, httpio.ErrCallerLeft
		}
		return nil, nil
	}
}

func (c *conn) endTurn() {
	if c.turn.Load() == nil {
		return
	}
	if turns := c.turn.Swap(nil); turns != nil {
		<-*turns
	}
}
