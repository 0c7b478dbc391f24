package agent

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// portPool gives out the port that has been free longest, so that the
// packets and flows of an ended server miss the next one.
type portPool struct {
	low, high int
	// free starts with the next to give out. strangers were found bound by other programs.
	free, strangers []int
}

// savedPorts carries the order of the free ports over a restart.
type savedPorts struct {
	Version int   `json:"version"`
	Free    []int `json:"free"`
}

func parsePorts(text string) (low, high int, err error) {
	first, last, _ := strings.Cut(text, "-")
	low, lowErr := strconv.Atoi(first)
	high, highErr := strconv.Atoi(last)
	if lowErr != nil || highErr != nil || low < 1 || low > high || high > 65535 {
		return 0, 0, fmt.Errorf("%s is not LOW-HIGH within 1-65535, such as %s", limits.Quote(text), DefaultPorts)
	}
	return low, high, nil
}

func newPortPool(low, high int, order []int, held []runner.Port) *portPool {
	pool := &portPool{low: low, high: high}
	// A port that the saved order lacks is new to the range, and so goes first.
	place := map[int]int{}
	for i, port := range order {
		place[port] = i + 1
	}
	for _, port := range held {
		place[port.Public] = -1
	}
	for port := low; port <= high; port++ {
		if place[port] >= 0 {
			pool.free = append(pool.free, port)
		}
	}
	slices.SortStableFunc(pool.free, func(a, b int) int { return place[a] - place[b] })
	return pool
}

// take returns n ports, or none.
func (pool *portPool) take(n int) []int {
	if len(pool.free) < n {
		pool.reclaim()
	}
	var taken []int
	for len(taken) < n && len(pool.free) > 0 {
		port := pool.free[0]
		pool.free = pool.free[1:]
		if bindable(port) {
			taken = append(taken, port)
		} else {
			pool.strangers = append(pool.strangers, port)
		}
	}
	if len(taken) < n {
		pool.free = taken
		return nil
	}
	return taken
}

func (pool *portPool) release(ports []runner.Port) {
	for _, port := range ports {
		// An adopted process may have a port of an earlier range.
		if port.Public >= pool.low && port.Public <= pool.high {
			pool.free = append(pool.free, port.Public)
		}
	}
}

// reclaim frees the ports that strangers have let go.
func (pool *portPool) reclaim() {
	pool.strangers = slices.DeleteFunc(pool.strangers, func(port int) bool {
		if !bindable(port) {
			return false
		}
		pool.free = append(pool.free, port)
		return true
	})
}

func (pool *portPool) usage() api.Usage {
	return api.Usage{Used: float64(pool.high - pool.low + 1 - len(pool.free)), Free: float64(len(pool.free))}
}

// bindable reports whether a server could have a port on every address, by TCP and by UDP.
func bindable(port int) bool {
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{Port: port})
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenUDP("udp", &net.UDPAddr{Port: port})
	return err == nil && udp.Close() == nil
}
