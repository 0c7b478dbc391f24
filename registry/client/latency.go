package client

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"time"
)

const (
	pingRounds  = 5
	pingSpacing = 20 * time.Millisecond
	// pingPatience is how long a region has for its first answer, its name's look-up included.
	pingPatience = 2 * time.Second
)

// Latencies pings all regions at once over UDP, and returns the best of five round trips to each, in ms:
// one player's entry in the Latencies of a reservation. A region that does not answer within
// two seconds is left out. It needs no key, so it can run on the player's machine.
func (c *Client) Latencies(ctx context.Context) (map[string]float64, error) {
	regions, err := c.Regions(ctx)
	if err != nil {
		return nil, err
	}
	latencies := map[string]float64{}
	var mu sync.Mutex
	var pings sync.WaitGroup
	for _, region := range regions {
		pings.Go(func() {
			if best, ok := roundTrip(ctx, net.JoinHostPort(region.Host, strconv.Itoa(region.Port))); ok {
				mu.Lock()
				defer mu.Unlock()
				latencies[region.Name] = float64(best.Microseconds()) / 1000
			}
		})
	}
	if pings.Wait(); ctx.Err() != nil {
		return nil, unavailable("the regions were not measured", ctx.Err())
	}
	return latencies, nil
}

// roundTrip does not wait for one round before the next, so that a lost packet costs little time.
func roundTrip(ctx context.Context, address string) (best time.Duration, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, pingPatience)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "udp", address)
	if err != nil {
		return 0, false
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	// Each round has bytes of its own, so that no answer is taken for another's.
	waiting := map[string]time.Time{}
	var lastSent time.Time
	for reply, sent := make([]byte, 64), 0; sent < pingRounds || len(waiting) > 0; {
		if sent < pingRounds && time.Since(lastSent) >= pingSpacing {
			packet := rand.Text()
			sent, lastSent = sent+1, time.Now()
			waiting[packet] = lastSent
			_, _ = conn.Write([]byte(packet)) // lost, as any packet may be
		}
		var until time.Time
		if sent < pingRounds {
			until = lastSent.Add(pingSpacing)
		} else if ok {
			until = lastSent.Add(best) // a later answer cannot be better
		}
		_ = conn.SetReadDeadline(until) // if it fails, so does the read
		n, err := conn.Read(reply)
		if err != nil && (sent == pingRounds || !errors.Is(err, os.ErrDeadlineExceeded)) {
			break
		}
		if at, found := waiting[string(reply[:n])]; found {
			delete(waiting, string(reply[:n]))
			if took := time.Since(at); !ok || took < best {
				best, ok = took, true
			}
		}
	}
	return best, ok
}
