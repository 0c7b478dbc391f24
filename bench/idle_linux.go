package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// An agent watches the two transports by different means.
func idleMeasures() []measure {
	var measures []measure
	for _, transport := range []api.Transport{api.TransportTCP, api.TransportUDP} {
		name := "Agent watching idle processes, " + strings.ToUpper(string(transport))
		measures = append(measures, measure{name, func(r *rig) ([]row, error) { return measureIdle(r, transport) }})
	}
	return measures
}

func measureIdle(r *rig, transport api.Transport) ([]row, error) {
	count := r.processes / 50
	h, err := r.startHost("--ports", plainPorts)
	if err != nil {
		return nil, err
	}
	defer h.close()
	shims, err := h.startIdle(count, transport)
	if err != nil {
		return nil, err
	}
	settings, err := h.operator.Fleet(r.ctx, hostedFleet)
	if err != nil {
		return nil, err
	}
	// A run is as long as the beat interval, so that each has a report of every process.
	window := time.Duration(settings.BeatIntervalMS) * time.Millisecond
	groups := [][]int{{h.agent.Process.Pid}, shims}
	shares := make([][]float64, len(groups))
	for range r.runs {
		each, err := r.cpuShares(groups, window)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "  agent %.2f%%, shims %.2f%%\n", each[0], each[1])
		shares[0], shares[1] = append(shares[0], each[0]), append(shares[1], each[1])
	}

	var rows []row
	for i, name := range []string{fmt.Sprintf("Agent watching %d idle %s processes", count, strings.ToUpper(string(transport))), "Their shims, together"} {
		bytes, err := sum(groups[i], pssBytes)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{
			measure: name, usher: fmt.Sprintf("%.1f MiB", bytes/(1<<20)),
			result: fmt.Sprintf("%.2f%% of a core (%.2f–%.2f)", median(shares[i]), slices.Min(shares[i]), slices.Max(shares[i])),
		})
	}
	_, err = h.settle(count, count)
	return rows, err
}

// startIdle starts processes that each have a room and no player, and returns the pids of their shims.
func (h *host) startIdle(count int, transport api.Transport) (shims []int, err error) {
	command, err := h.plainGame(false)
	if err != nil {
		return nil, err
	}
	if err := h.deploy(api.DeploymentRequest{Command: command, Transport: transport, MaxProcesses: &count, IdleTimeoutMS: new(time.Hour.Milliseconds())}); err != nil {
		return nil, err
	}
	for range count {
		if _, err := h.open(); err != nil {
			return nil, err
		}
	}
	_, settleErr := h.settle(count, count)
	below, err := proctree.Descendants(h.agent.Process.Pid)
	for _, p := range below {
		if p.Name == shim.Name && !p.Ended {
			shims = append(shims, p.PID)
		}
	}
	if err = cmp.Or(settleErr, err); err == nil && len(shims) != count {
		err = fmt.Errorf("the agent has %d shims for %d processes", len(shims), count)
	}
	return shims, err
}

// cpuShares returns the percentage of a core that each group of processes uses over a time.
func (r *rig) cpuShares(groups [][]int, window time.Duration) (shares []float64, err error) {
	began, before := time.Now(), make([]float64, len(groups))
	for i, pids := range groups {
		if before[i], err = sum(pids, cpuSeconds); err != nil {
			return nil, err
		}
	}
	if !wait.For(r.ctx, window) {
		return nil, r.ctx.Err()
	}
	for i, pids := range groups {
		after, err := sum(pids, cpuSeconds)
		if err != nil {
			return nil, err
		}
		shares = append(shares, 100*(after-before[i])/time.Since(began).Seconds())
	}
	return shares, nil
}

func sum(pids []int, read func(pid int) (float64, error)) (total float64, err error) {
	for _, pid := range pids {
		value, err := read(pid)
		if err != nil {
			return 0, fmt.Errorf("process %d: %w", pid, err)
		}
		total += value
	}
	return total, nil
}

// cpuSeconds reads the clock of clock_getcpuclockid(3). The ticks of 10 ms in /proc would round a shim's time away.
func cpuSeconds(pid int) (float64, error) {
	var used unix.Timespec
	err := unix.ClockGettime(^int32(pid)<<3|2, &used)
	return time.Duration(used.Nano()).Seconds(), err
}

func pssBytes(pid int) (float64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	memory, err := process.ProcSMapsRollup()
	return float64(memory.Pss), err
}
