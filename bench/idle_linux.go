package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// An agent watches the two transports by different means.
func idleMeasures() []measure {
	var measures []measure
	for _, transport := range []api.Transport{api.TransportTCP, api.TransportUDP} {
		name := "Agent watching idle processes, " + strings.ToUpper(string(transport))
		measures = append(measures, measure{name, func(r *rig) []row { return measureIdle(r, transport) }})
	}
	return measures
}

func measureIdle(r *rig, transport api.Transport) []row {
	count := r.processes / 50
	h := r.startHost("--ports", plainPorts)
	shims := h.startIdle(count, transport)
	settings := must.Get(h.operator.Fleet(r.ctx, hostedFleet))
	// A run is as long as the beat interval, so that each has a report of every process.
	window := time.Duration(settings.BeatIntervalMS) * time.Millisecond
	groups := [][]int{{h.agent.Process.Pid}, shims}
	shares := make([][]float64, len(groups))
	for range r.runs {
		each := r.cpuShares(groups, window)
		fmt.Fprintf(os.Stderr, "  agent %.2f%%, shims %.2f%%\n", each[0], each[1])
		shares[0], shares[1] = append(shares[0], each[0]), append(shares[1], each[1])
	}
	var rows []row
	for i, name := range []string{fmt.Sprintf("Agent watching %d idle %s processes", count, strings.ToUpper(string(transport))), "Their shims, together"} {
		rows = append(rows, row{
			measure: name, usher: fmt.Sprintf("%.1f MiB", sum(groups[i], pssBytes)/(1<<20)),
			result: fmt.Sprintf("%.2f%% of a core (%.2f–%.2f)", median(shares[i]), slices.Min(shares[i]), slices.Max(shares[i])),
		})
	}
	h.settle(count, count)
	return rows
}

// startIdle starts processes that each have a room and no player, and returns the pids of their shims.
func (h *host) startIdle(count int, transport api.Transport) (shims []int) {
	h.deploy(api.DeploymentRequest{Command: h.plainGame(false), Transport: transport, MaxProcesses: &count, IdleTimeoutMS: new(time.Hour.Milliseconds())})
	for range count {
		h.open()
	}
	h.settle(count, count)
	for _, p := range must.Get(proctree.Descendants(h.agent.Process.Pid)) {
		if p.Name == shim.Name && !p.Ended {
			shims = append(shims, p.PID)
		}
	}
	if len(shims) != count {
		failf("the agent has %d shims for %d processes", len(shims), count)
	}
	return shims
}

func pssBytes(pid int) float64 {
	process := must.Get(procfs.NewProc(pid))
	return float64(must.Get(process.ProcSMapsRollup()).Pss)
}
