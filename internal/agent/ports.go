package agent

import (
	"cmp"
	"fmt"
	"math"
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

// ParsePorts reads LOW-HIGH.
func ParsePorts(text string) (low, high int, err error) {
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

// nearPorts is how far apart a deployment's ports may be and still keep their distance.
const nearPorts = 16

// grant returns a port for each that is wanted, or none.
func (pool *portPool) grant(wanted []api.NamedPort) []int {
	granted, taken := GrantPorts(wanted, pool.take)
	if granted == nil {
		pool.free = append(slices.Compact(taken), pool.free...)
	}
	return granted
}

// GrantPorts returns a port for each that is wanted, or none and those that it has taken in vain. Those with one fixed number get
// one, for TCP and UDP. Those whose numbers are near keep their distance, since a game may work one out from another.
// take returns ports that lie at some offsets from the first, or none.
func GrantPorts(wanted []api.NamedPort, take func(offsets ...int) []int) (granted, taken []int) {
	granted, order := make([]int, len(wanted)), make([]int, len(wanted))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(wanted[i].Port, math.MaxInt32) - cmp.Or(wanted[j].Port, math.MaxInt32)
	})
	for len(order) > 0 {
		lowest, offsets := wanted[order[0]].Port, []int{0}
		for _, next := range order[1:] {
			if port := wanted[next].Port; port != 0 && port-lowest <= nearPorts {
				offsets = append(offsets, port-lowest)
			}
		}
		ports := take(offsets...)
		if ports == nil {
			return nil, taken
		}
		for i, port := range ports {
			granted[order[i]] = port
		}
		order, taken = order[len(ports):], append(taken, ports...)
	}
	return granted, nil
}

// take returns ports that lie at some offsets from the first, or none.
func (pool *portPool) take(offsets ...int) []int {
	if ports := pool.takeFree(offsets); ports != nil {
		return ports
	}
	pool.reclaim()
	return pool.takeFree(offsets)
}

func (pool *portPool) takeFree(offsets []int) []int {
	for _, first := range slices.Clone(pool.free) {
		var ports []int
		for _, offset := range offsets {
			if at := slices.Index(pool.free, first+offset); at < 0 {
				break
			} else if !bindable(first + offset) {
				pool.free, pool.strangers = slices.Delete(pool.free, at, at+1), append(pool.strangers, first+offset)
				break
			}
			ports = append(ports, first+offset)
		}
		if len(ports) == len(offsets) {
			pool.free = slices.DeleteFunc(pool.free, func(port int) bool { return slices.Contains(ports, port) })
			return ports
		}
	}
	return nil
}

func (pool *portPool) release(ports []runner.Port) {
	for _, port := range ports {
		// An adopted process may have a port of an earlier range.
		if port.Public >= pool.low && port.Public <= pool.high && !slices.Contains(pool.free, port.Public) {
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
