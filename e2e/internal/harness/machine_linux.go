package harness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// The slots of ports lie below those of the other packages' tests, and those that Linux hands out.
const firstPort, slots, slotPorts = 9000, 100, 30

// ClaimPorts returns a free range for an agent. Holding the slot's first port keeps other tests, and other runs, out.
func ClaimPorts(t *testing.T) string {
	t.Helper()
	for _, slot := range rand.Perm(slots) {
		first := firstPort + slot*slotPorts
		claim, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first))
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if low, high := first+1, first+slotPorts-1; BoundPorts(low, high) == nil {
			return fmt.Sprint(low, "-", high)
		}
	}
	t.Fatal("no range of ports is free")
	return ""
}

// listener matches a listening TCP socket, or an unconnected UDP one, in the kernel's tables.
var listener = regexp.MustCompile(`(?m)^ *\d+: \w+:(\w+) \w+:0000 (?:0A|07) `)

// BoundPorts asks the kernel, since a trial bind could take a port from a starting server.
func BoundPorts(low, high int) (bound []int) {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		text, _ := os.ReadFile("/proc/net/" + table)
		for _, found := range listener.FindAllSubmatch(text, -1) {
			if port, _ := strconv.ParseInt(string(found[1]), 16, 32); low <= int(port) && int(port) <= high {
				bound = append(bound, int(port))
			}
		}
	}
	return bound
}

// StopProcesses tells every process of an environment to stop, and describes those that have not yet.
func StopProcesses(ctx context.Context, admin *client.Client) (left []string) {
	fleets, err := admin.Fleets(ctx)
	if err != nil {
		return []string{err.Error()}
	}
	for _, f := range fleets {
		for p, err := range admin.Processes(ctx, f.Name, api.ProcessesQuery{Status: "live"}) {
			if err == nil && p.Status != api.ProcessStopping {
				err = admin.StopProcess(ctx, f.Name, p.ID)
			}
			left = append(left, fmt.Sprintf("%s is %s (%v)", p.ID, p.Status, err))
		}
	}
	return left
}
