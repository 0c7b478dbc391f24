package main

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/registry/api"
)

const cpuName = "CPU for a beat"

func cpuMeasures() []measure {
	return []measure{{cpuName, measureCPU}, {"Idle fleets", measureIdleFleets}}
}

// measureCPU leaves out the first round of each run, in which the servers connect.
func measureCPU(r *rig) []row {
	const most, interval = 0.8, 2 * time.Second
	f, key := fleet{rooms: r.share(10), size: 1, capacity: 8}, r.newKey(api.RoleServer)
	r.fill(f, r.baseline, key)
	r.prepare(f, doubledWindows, key)
	on := func(address string, pid int) side {
		servers, pids := newCrowd(f, interval, key), []int{pid, r.redis.Process().Pid}
		return func() float64 {
			defer servers.start(r.ctx, address)()
			r.sleep(interval)
			used, taken := sum(pids, cpuSeconds), servers.taken.Load()
			r.sleep(2 * r.duration)
			servers.wantNoFailure()
			return (sum(pids, cpuSeconds) - used) * 1e6 / float64(servers.taken.Load()-taken)
		}
	}
	ours, theirs := r.compare(on(r.front, r.children[0].Process.Pid), r.frozen(on(r.baseline, r.children[2].Process.Pid)))
	ratio, text := ratios(ours, theirs)
	return []row{{
		measure: fmt.Sprintf("%s: %s servers, each with a connection and a room, every %v", cpuName, thousands(float64(f.rooms)), interval),
		usher:   spread(ours, thousands, " µs"), yardstick: "baseline " + spread(theirs, thousands, " µs"), result: text,
		target: fmt.Sprintf("at most %g×", most), missed: !(ratio <= most),
	}}
}

// measureIdleFleets first has no traffic at all, and then has each room beat at the default interval.
func measureIdleFleets(r *rig) (rows []row) {
	const most, interval = 5, 5 * time.Second
	f, key := fleet{rooms: r.share(100), size: 1, capacity: 8, split: r.share(100)}, r.newKey(api.RoleServer)
	r.prepare(f, neverStale(defaultHold), key)
	fronts := []string{r.front}
	measure := func(kind, with string) row {
		r.sleep(min(r.hold, interval))
		shares := r.alternate(func() float64 { return r.cpuShares([][]int{{r.redis.Process().Pid}}, r.hold/12)[0] })[0]
		return row{
			measure: fmt.Sprintf("Redis's CPU for %s %s, with %s", thousands(float64(f.split)), kind, with),
			result:  spread(shares, tenths, "% of a core"), target: fmt.Sprintf("at most %d%%", most), missed: median(shares) > most,
		}
	}
	const idle = "idle fleets of one room"
	rows = append(rows, measure(idle, "one front end"))
	for len(fronts) < 4 {
		fronts = append(fronts, r.start(r.usher, "serve", "--data-dir", fmt.Sprint(r.dir, "/serve", len(fronts))))
	}
	rows = append(rows, measure(idle, "four front ends"))

	servers := newCrowd(f, interval, key)
	defer servers.start(r.ctx, fronts...)()
	r.sleep(min(r.hold, interval))
	for n := range f.split {
		r.admin("PATCH", f.pathOf(n), api.FleetUpdate{StaleAfterMS: new(3 * interval.Milliseconds()), RemoveAfterMS: new(6 * interval.Milliseconds())}, nil)
	}
	beating := measure("fleets whose one room beats every 5 s", "four front ends")
	servers.wantNoFailure()
	beating.target, beating.missed = "", false
	return append(rows, beating)
}

// cpuShares returns the percentage of a core that each group of processes uses over a time.
func (r *rig) cpuShares(groups [][]int, window time.Duration) (shares []float64) {
	began, before := time.Now(), make([]float64, len(groups))
	for i, pids := range groups {
		before[i] = sum(pids, cpuSeconds)
	}
	r.sleep(window)
	for i, pids := range groups {
		shares = append(shares, 100*(sum(pids, cpuSeconds)-before[i])/time.Since(began).Seconds())
	}
	return shares
}

func sum(pids []int, read func(pid int) float64) (total float64) {
	for _, pid := range pids {
		total += read(pid)
	}
	return total
}

// cpuSeconds reads the clock of clock_getcpuclockid(3). The ticks of 10 ms in /proc would round a shim's time away.
func cpuSeconds(pid int) float64 {
	var used unix.Timespec
	if err := unix.ClockGettime(^int32(pid)<<3|2, &used); err != nil {
		failf("process %d: %w", pid, err)
	}
	return time.Duration(used.Nano()).Seconds()
}
