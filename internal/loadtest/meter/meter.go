// Package meter counts requests and their latency, in all and for each second, and judges the generator itself.
package meter

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/loadtest/result"
)

// mostCodes bounds what a server that makes up error codes can cost.
const mostCodes = 32

// Meter measures in spans, which count as if each followed the last at once. It is safe for concurrent use.
type Meter struct {
	mu         sync.Mutex
	operations []*Operation
	lag        *hdrhistogram.Histogram
	// began is 0 between spans. before and cpu are the time and the processor time of the spans that have ended.
	began                 pace.Time
	before, cpu, cpuBegan time.Duration
}

// Operation is one kind of request.
type Operation struct {
	meter             *Meter
	name              string
	all, span, second counts
	errors            map[string]int64
	series            []result.Sample
}

type counts struct {
	*hdrhistogram.Histogram
	failed int64
}

func (t *counts) reset() {
	t.Reset()
	t.failed = 0
}

// New makes a meter with no operation.
func New() *Meter { return &Meter{lag: newHistogram()} }

// Operation adds one. It is left out of the report if nothing is recorded.
func (m *Meter) Operation(name string) *Operation {
	m.mu.Lock()
	defer m.mu.Unlock()
	o := &Operation{meter: m, name: name, errors: map[string]int64{}}
	o.all.Histogram, o.span.Histogram, o.second.Histogram = newHistogram(), newHistogram(), newHistogram()
	m.operations = append(m.operations, o)
	return o
}

func record(h *hdrhistogram.Histogram, d time.Duration) {
	_ = h.RecordValue(min(max(d.Microseconds(), 1), h.HighestTrackableValue())) // it is in range
}

// Record counts a job that ends now, if it is measured. failure is "" for a success.
func (o *Operation) Record(job pace.Job, failure string) {
	if !job.Measured {
		return
	}
	took := pace.Now() - job.Due
	o.meter.mu.Lock()
	defer o.meter.mu.Unlock()
	o.closeSeconds(o.meter.elapsed())
	for _, t := range [...]*counts{&o.all, &o.span, &o.second} {
		record(t.Histogram, took)
		if failure != "" {
			t.failed++
		}
	}
	if failure != "" {
		if o.errors[failure] == 0 && len(o.errors) >= mostCodes {
			failure = "other"
		}
		o.errors[failure]++
	}
}

// closeSeconds adds those that are over to the series.
func (o *Operation) closeSeconds(elapsed time.Duration) {
	for len(o.series) < int(elapsed/time.Second) {
		o.series = append(o.series, result.Sample{
			Second: len(o.series) + 1, Count: o.second.TotalCount(), Failed: o.second.failed, Latency: latencyOf(o.second.Histogram),
		})
		o.second.reset()
	}
}

func (m *Meter) elapsed() time.Duration {
	if m.began == 0 {
		return m.before
	}
	return m.before + pace.Now() - m.began
}

// Late records by how much the generator was late for a request.
func (m *Meter) Late(by time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	record(m.lag, by)
}

// Begin starts a span.
func (m *Meter) Begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.began, m.cpuBegan = pace.Now(), processorTime()
	for _, o := range m.operations {
		o.span.reset()
	}
}

// End ends a span, and returns its figures: the rate and latency of the first operation, and the failures of all.
func (m *Meter) End() result.Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	length := pace.Now() - m.began
	m.began, m.before, m.cpu = 0, m.before+length, m.cpu+processorTime()-m.cpuBegan
	first := m.operations[0].span
	step := result.Step{Rate: float64(first.TotalCount()-first.failed) / length.Seconds(), Latency: latencyOf(first.Histogram)}
	for _, o := range m.operations {
		step.Failed += o.span.failed
	}
	return step
}

// Lately returns the successes and the worst p99 of the last whole second, and all failures so far.
func (m *Meter) Lately() (rate float64, p99 time.Duration, failed int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.operations {
		o.closeSeconds(m.elapsed())
		if len(o.series) > 0 {
			last := o.series[len(o.series)-1]
			rate, p99 = rate+float64(last.Count-last.Failed), max(p99, time.Duration(last.Latency.P99*float64(time.Millisecond)))
		}
		failed += o.all.failed
	}
	return rate, p99, failed
}

// Fill puts all spans into a report. Nothing may be recorded afterwards.
func (m *Meter) Fill(r *result.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.Seconds, r.Operations = m.before.Seconds(), []result.Operation{}
	leastP99 := 0.0
	for _, o := range m.operations {
		count := o.all.TotalCount()
		if count == 0 {
			continue
		}
		// A last part of a second would show as a fall in the rate, so it is kept only when it tells something.
		o.closeSeconds(m.before)
		if len(o.series) == 0 || o.second.failed > 0 || o.second.TotalCount() > 0 && m.before%time.Second > time.Second/2 {
			o.closeSeconds(m.before + time.Second)
		}
		latency := latencyOf(o.all.Histogram)
		r.Operations = append(r.Operations, result.Operation{
			Name: o.name, Count: count, Errors: o.errors, Rate: float64(count-o.all.failed) / r.Seconds,
			Latency: latency, Histogram: encode(o.all.Histogram), Series: o.series,
		})
		if leastP99 == 0 || latency.P99 < leastP99 {
			leastP99 = latency.P99
		}
	}
	r.Generator = judge(latencyOf(m.lag), leastP99, m.cpu.Seconds()/max(r.Seconds, 1), runtime.GOMAXPROCS(0))
}

// judge blames the generator when it had no processor to spare, or when its own lateness is a large part of a p99.
func judge(lag result.Latency, p99, coresUsed float64, cores int) result.Generator {
	const harmlessMS = 10
	g := result.Generator{Lag: lag}
	switch {
	case coresUsed > 0.9*float64(cores):
		g.Detail = fmt.Sprintf("it ran out of CPU: it used %.2f of its %d cores", coresUsed, cores)
	case lag.P99 > harmlessMS && lag.P99 > p99/2:
		g.Detail = fmt.Sprintf("it could not keep its schedule: it was %.0f ms late at p99, in a latency of %.0f ms, while it used %.2f of its %d cores",
			lag.P99, p99, coresUsed, cores)
	}
	g.Bottleneck = g.Detail != ""
	return g
}
