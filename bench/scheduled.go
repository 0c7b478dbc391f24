//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	heldName  = "Most rooms held"
	heldEvery = 5 * time.Second
)

func scheduledMeasures() []measure {
	return []measure{{heldName, measureHeld}, {mixName, measureMix}, {restartName, measureRestart}, {webhookName, measureWebhook}}
}

// steady runs "usher load steady" against a front end and a Redis of its own.
func (r *rig) steady(rooms int, duration time.Duration) *result.Report {
	own := r.another()
	own.startUsher()
	file := filepath.Join(own.dir, "report.json")
	cmd := exec.CommandContext(r.ctx, r.usher, "load", "steady", "--url", "http://"+own.front, "--json", file,
		"--rooms", fmt.Sprint(rooms), "--rooms-per-beat", "20", "--interval", heldEvery.String(), "--duration", duration.String(),
		"--connections", fmt.Sprint(connections))
	cmd.Env = append(os.Environ(), "USHER_KEY="+own.adminKey)
	// It also fails when a check does, which the report tells.
	out, runErr := cmd.CombinedOutput()
	check(r.ctx.Err())
	text, err := os.ReadFile(file)
	if err != nil || len(text) == 0 {
		failf("usher load gave no report: %w: %s", cmp.Or(runErr, err, io.EOF), out[max(0, len(out)-500):])
	}
	check(own.close())
	return must.Get(result.Read(bytes.NewReader(text)))
}

// fault says what went wrong in a run, if anything did.
func fault(report *result.Report) string {
	for _, check := range report.Checks {
		if !check.Passed {
			return check.Name + ": " + check.Detail
		}
	}
	for _, op := range report.Operations {
		if op.Failed() > 0 {
			return fmt.Sprintf("%d of %d %s requests failed", op.Failed(), op.Count, op.Name)
		}
	}
	if _, beaten := report.Operation("beat"); !beaten || report.Interrupted {
		return "the run was cut short"
	}
	return ""
}

// measureHeld steps down from ten times -rooms. A short trial spares a size that cannot hold the others.
func measureHeld(r *rig) []row {
	baseline, top := r.roomsAtTopRate(r.baseline), median(r.roomsAtTopRate(r.front))
	held := row{measure: heldName, yardstick: "at the baseline's top rate " + spread(baseline, thousands, " rooms")}
	var why string
	for _, times := range []int{10, 8, 6, 5, 4, 3, 2, 1} {
		rooms := times * r.rooms
		bounds, failure := []float64(nil), "over four fifths of the top rate"
		if float64(rooms) <= 0.8*top {
			bounds, failure = r.tryHolding(rooms)
		}
		if failure != "" {
			why = fmt.Sprintf("; %s: %s", atRooms(rooms), failure)
			fmt.Fprintln(os.Stderr, " ", why[2:])
			continue
		}
		held.usher = "p99 at most " + spread(bounds, tenths, " ms")
		held.result = thousands(float64(rooms)) + " rooms" + why
		held.target, held.missed = thousands(float64(10*r.rooms)), why != ""
		return []row{held}
	}
	held.result, held.target, held.missed = "none"+why, "any", true
	return []row{held}
}

// tryHolding returns the p99 of each run, or why the rooms were not held.
func (r *rig) tryHolding(rooms int) (bounds []float64, failure string) {
	const mostP99 = 100
	for _, duration := range []time.Duration{max(time.Second, r.hold/4), time.Duration(r.runs) * r.hold} {
		runs := max(1, int(duration/r.hold))
		fmt.Fprintf(os.Stderr, "  %s rooms for %v\n", thousands(float64(rooms)), duration)
		report := r.steady(rooms, duration)
		beats, _ := report.Operation("beat")
		if failure, bounds = fault(report), p99s(beats.Series, runs); failure == "" && median(bounds) >= mostP99 {
			failure = fmt.Sprintf("p99 %s ms", thousands(median(bounds)))
		}
		if failure != "" {
			return nil, failure + generatorNote(report)
		}
	}
	return bounds, ""
}

func generatorNote(report *result.Report) string {
	if report.Generator.Bottleneck {
		return ", with the generator behind its schedule"
	}
	return ""
}

// p99s cuts a series into runs, and bounds the p99 of each from above. A second has only a few
// percentiles, so each request is taken to be as slow as the next of those above it.
func p99s(series []result.Sample, runs int) (bounds []float64) {
	type band struct{ ms, requests float64 }
	for run := range runs {
		var bands []band
		allowed := 0.0
		for _, s := range series[run*len(series)/runs : (run+1)*len(series)/runs] {
			n, l := float64(s.Count), s.Latency
			bands = append(bands, band{l.Max, n * 0.001}, band{l.P999, n * 0.009}, band{l.P99, n * 0.09}, band{l.P90, n * 0.4}, band{l.P50, n * 0.5})
			allowed += n * 0.01001 // a little over, for rounding
		}
		slices.SortFunc(bands, func(a, b band) int { return cmp.Compare(b.ms, a.ms) })
		bound := 0.0
		for _, b := range bands {
			if bound, allowed = b.ms, allowed-b.requests; allowed < 0 {
				break
			}
		}
		bounds = append(bounds, bound)
	}
	return bounds
}

// roomsAtTopRate gives what each run of 20 rooms a request would carry at the interval, and leaves Redis empty.
func (r *rig) roomsAtTopRate(address string) []float64 {
	run := beating{size: 20, period: 10}.prepare(r, address).at(address)
	if address == r.baseline {
		run = r.frozen(run)
	}
	defer r.reset(api.RoleServer)
	return r.alternate(func() float64 { return run() * heldEvery.Seconds() })[0]
}
