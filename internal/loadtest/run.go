package loadtest

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/meter"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/internal/support/version"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/loadtest/result"
)

// run is what every scenario has.
type run struct {
	Options
	env    *environment
	meter  *meter.Meter
	report *result.Report

	// sending lasts until the load is stopped, so that rooms stay fresh while they are checked.
	sending context.Context
	lanes   []*pace.Lane
	tasks   sync.WaitGroup
	// tooNarrow says why the connections cannot carry the schedule, if they cannot.
	tooNarrow string

	// owed is how many rooms usher must hold by now, and silent how many more may be stale.
	owed, silent atomic.Int64
	counts       counts
	// events is the id in each fleet after which no event has been judged.
	events                  []string
	missing, stale, resold  faults
	progress                progress
	endProcesses, endAgents func()
}

// Run plays a scenario in an environment of its own, and removes that. An error means that no load was sent, and
// there is then no report. Once load is sent, it cleans up and returns the report, also when ctx ends.
func Run(ctx context.Context, o Options) (*result.Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.timeout = cmp.Or(o.timeout, 10*time.Second)
	env, err := findEnvironment(ctx, o)
	if err != nil {
		return nil, err
	}
	defer env.transport.CloseIdleConnections()
	afterwards := context.WithoutCancel(ctx)
	if err := env.create(ctx); err != nil {
		if left := env.remove(afterwards, func(int) {}); left != nil {
			err = fmt.Errorf("%w; and %w", err, left)
		}
		return nil, err
	}

	sending, stop := context.WithCancel(afterwards)
	r := &run{
		Options: o, env: env, meter: meter.New(), sending: sending, events: make([]string, o.Fleets), endProcesses: func() {}, endAgents: func() {},
		report: &result.Report{Started: time.Now().UTC(), Checks: []result.Check{}, Setup: result.Setup{
			Scenario: string(o.Scenario), Options: o.flags(), URL: o.URL, Env: env.name, Machine: result.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.GOMAXPROCS(0), Version: version.String()},
		}},
	}
	defer r.showProgress()()
	r.tasks.Go(r.watchCounts)
	r.play(ctx, stop)
	r.report.Interrupted = ctx.Err() != nil
	r.meter.Fill(r.report)
	if r.tooNarrow != "" {
		r.report.Generator.Bottleneck, r.report.Generator.Detail = true, r.tooNarrow
	}

	r.enter(Cleaning, 0)
	r.endProcesses()
	left := env.remove(afterwards, func(rooms int) { r.counts.rooms.Store(int64(rooms)) })
	r.endAgents()
	if r.report.Cleanup.Whole = left == nil; left != nil {
		r.report.Cleanup.Detail = left.Error()
	}
	return r.report, nil
}

// startLane gives each of some connections a worker, opens them, and starts the schedule.
func (r *run) startLane(ctx context.Context, plan pace.Plan, op *meter.Operation, connections int, worker func(*wire.Conn) func(pace.Job)) *pace.Lane {
	var opening sync.WaitGroup
	var mu sync.Mutex
	quickest, health := r.timeout, r.env.target.Head("GET", "/healthz", "")
	for range connections {
		conn := r.env.target.Conn(r.sending)
		plan.Workers = append(plan.Workers, worker(conn))
		opening.Go(func() {
			for range 2 {
				began := time.Now()
				if _, err := conn.Do(health, nil); err != nil || ctx.Err() != nil {
					return // the first request opens it again, and counts a failure
				}
				mu.Lock()
				quickest = min(quickest, time.Since(began))
				mu.Unlock()
			}
		})
	}
	opening.Wait()
	rate := float64(plan.Slots) / plan.Period.Seconds()
	if needed := rate * quickest.Seconds(); needed > float64(connections) && quickest < r.timeout && connections == r.Connections && r.Scenario != Ramp {
		r.tooNarrow = fmt.Sprintf("%d connections cannot carry %.0f requests a second when a round trip takes %v; raise --connections",
			connections, rate, quickest.Round(time.Microsecond))
	}
	plan.Patience, plan.Late = r.timeout, r.meter.Late
	plan.Missed = func(job pace.Job) { op.Record(job, "not_sent") }
	lane := pace.Start(r.sending, plan)
	r.lanes = append(r.lanes, lane)
	return lane
}

// measure counts the requests that come due during a call, and waits for their answers.
func (r *run) measure(ctx context.Context, rooms int, during func()) result.Step {
	r.enter(Measuring, rooms)
	r.meter.Begin()
	for _, lane := range r.lanes {
		lane.Measure()
	}
	during()
	for _, lane := range r.lanes {
		lane.StopMeasuring()
	}
	// Every request ends within two timeouts. After an interruption they get a moment, and the rest count as failed.
	grace := 200
	for _, lane := range r.lanes {
		for !lane.Settled() && grace > 0 {
			if time.Sleep(5 * time.Millisecond); ctx.Err() != nil {
				grace--
			}
		}
	}
	step := r.meter.End()
	step.Rooms = rooms
	return step
}

// await polls until something has happened, and is false if patience or ctx ends first.
func await(ctx context.Context, patience time.Duration, happened func() bool) bool {
	for began := time.Now(); !happened(); {
		if time.Since(began) > patience || !wait.For(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return true
}
