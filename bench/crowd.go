//go:build unix

package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// beatTimeout is how long a server of a crowd waits for a beat, with its connection and handshake.
const beatTimeout = 5 * time.Second

// crowd is game servers that each have one room and one connection, and beat in turn over an interval.
type crowd struct {
	fleet    fleet
	interval time.Duration
	key      string
	// tls is nil for plain HTTP. No session is resumed.
	tls *tls.Config
	// beats has the number of each server's last beat, and so its seq.
	beats         []int
	taken, failed atomic.Int64
}

func newCrowd(f fleet, interval time.Duration, key string) *crowd {
	return &crowd{fleet: f, interval: interval, key: key, beats: make([]int, f.servers())}
}

// start has the servers beat until stop is called. Server n goes to the address at n, counted round.
func (c *crowd) start(ctx context.Context, addresses ...string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	rooms, began := c.fleet.farm(), time.Now()
	rooms.Changed = 0.1
	for n := range c.beats {
		running.Go(func() {
			s := crowdServer{crowd: c, number: n, address: addresses[n%len(addresses)]}
			defer s.hangUp()
			for due := began.Add(c.interval * time.Duration(n) / time.Duration(len(c.beats))); wait.For(ctx, time.Until(due)); due = due.Add(c.interval) {
				if s.beat(rooms) == nil {
					c.taken.Add(1)
				} else {
					c.failed.Add(1)
					s.hangUp()
				}
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

type crowdServer struct {
	*crowd
	number  int
	address string
	conn    net.Conn
	replies *bufio.Reader
}

// beat tries once more on a new connection when a kept one has been closed, as HTTP libraries do.
func (s *crowdServer) beat(rooms *farm.Farm) error {
	s.beats[s.number]++
	body := rooms.AppendBeat(nil, s.number, s.beats[s.number], 0)
	request := fmt.Appendf(nil, "POST %s/heartbeat HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		s.fleet.pathOf(s.number), s.key, len(body), body)
	deadline := time.Now().Add(beatTimeout)
	if s.conn != nil && s.send(request, deadline) == nil {
		return nil
	}
	s.hangUp()
	conn, err := (&net.Dialer{Deadline: deadline}).Dial("tcp", s.address)
	if err != nil {
		return err
	}
	if s.conn = conn; s.tls != nil {
		s.conn = tls.Client(conn, s.tls)
	}
	s.replies = bufio.NewReaderSize(s.conn, 512)
	return s.send(request, deadline)
}

func (s *crowdServer) send(request []byte, deadline time.Time) error {
	reply := fasthttp.AcquireResponse()
	defer fasthttp.ReleaseResponse(reply)
	_ = s.conn.SetDeadline(deadline) // a closed connection fails in the write too
	if _, err := s.conn.Write(request); err != nil {
		return err
	} else if err := reply.Read(s.replies); err != nil {
		return err
	} else if reply.StatusCode() != fasthttp.StatusOK {
		return fmt.Errorf("%d %s", reply.StatusCode(), reply.Body())
	}
	return nil
}

func (s *crowdServer) hangUp() {
	if s.conn != nil {
		_ = s.conn.Close() // nothing is left to send
		s.conn = nil
	}
}

// wantNoFailure ends the measure if a beat has failed.
func (c *crowd) wantNoFailure() {
	if failed := c.failed.Load(); failed > 0 {
		failf("%d beats failed", failed)
	}
}
