package result

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/usher-rooms/usher/internal/support/plot"
)

// mostPoints bounds a line over time. A longer run has several seconds in each point.
const mostPoints = 300

var (
	timeAxis    = plot.Axis{Label: "seconds into the run"}
	latencyAxis = plot.Axis{Label: "latency", Log: true, Format: milliseconds}
)

func (r *Report) charts() []plot.Chart {
	percentiles, rates, steps := percentileChart(), rateChart(), stepsChart()
	var latencies []plot.Chart
	for _, op := range r.measured() {
		percentiles.Series = append(percentiles.Series, plot.Series{Name: op.Name, Points: op.byPercentile()})
		rates.Series = append(rates.Series, plot.Series{Name: op.Name, Points: r.rateOverTime(op, succeeded)})
		if op.Failed() > 0 {
			failed := r.rateOverTime(op, func(s Sample) int64 { return s.Failed })
			rates.Series = append(rates.Series, plot.Series{Name: op.Name + ", failed", Points: failed, Dashed: true})
		}
		latencies = append(latencies, latencyChart(op.Name,
			plot.Series{Name: "p50", Points: op.latencyOverTime(p50)},
			plot.Series{Name: "p99", Points: op.latencyOverTime(p99)},
			plot.Series{Name: "max", Points: op.latencyOverTime(func(l Latency) float64 { return l.Max })}))
	}
	steps.Series = []plot.Series{{Name: "p50", Points: r.byStep(p50)}, {Name: "p99", Points: r.byStep(p99)}}
	return drawable(append([]plot.Chart{steps, percentiles, rates}, latencies...))
}

func comparedCharts(a, b *Report) []plot.Chart {
	pair := func(name string, ofA, ofB []plot.Point) []plot.Series {
		return []plot.Series{{Name: name + ", A", Points: ofA}, {Name: name + ", B", Points: ofB, Dashed: true}}
	}
	percentiles, rates, steps := percentileChart(), rateChart(), stepsChart()
	var latencies []plot.Chart
	for _, opA := range a.measured() {
		if opB, both := b.Operation(opA.Name); both {
			percentiles.Series = append(percentiles.Series, pair(opA.Name, opA.byPercentile(), opB.byPercentile())...)
			rates.Series = append(rates.Series, pair(opA.Name, a.rateOverTime(opA, succeeded), b.rateOverTime(opB, succeeded))...)
			latencies = append(latencies, latencyChart(opA.Name, slices.Concat(
				pair("p50", opA.latencyOverTime(p50), opB.latencyOverTime(p50)),
				pair("p99", opA.latencyOverTime(p99), opB.latencyOverTime(p99)))...))
		}
	}
	steps.Series = slices.Concat(pair("p50", a.byStep(p50), b.byStep(p50)), pair("p99", a.byStep(p99), b.byStep(p99)))
	return drawable(append([]plot.Chart{steps, percentiles, rates}, latencies...))
}

func drawable(charts []plot.Chart) []plot.Chart {
	return slices.DeleteFunc(charts, func(c plot.Chart) bool {
		return !slices.ContainsFunc(c.Series, func(s plot.Series) bool { return len(s.Points) > 0 })
	})
}

func p50(l Latency) float64 { return l.P50 }

func p99(l Latency) float64 { return l.P99 }

func succeeded(s Sample) int64 { return s.Count - s.Failed }

func latencyChart(operation string, series ...plot.Series) plot.Chart {
	return plot.Chart{Title: "Latency over time: " + operation, X: timeAxis, Y: latencyAxis, Series: series}
}

func rateChart() plot.Chart {
	return plot.Chart{Title: "Rate over time", X: timeAxis, Y: plot.Axis{Label: "a second"}}
}

func stepsChart() plot.Chart {
	return plot.Chart{Title: "Latency of beats at each step", X: plot.Axis{Label: "rooms", Log: true}, Y: latencyAxis}
}

// percentileChart puts a percentile p at 1/(1-p) on a log axis, so that each further nine gets the same room.
func percentileChart() plot.Chart {
	return plot.Chart{Title: "Latency by percentile", Y: latencyAxis, X: plot.Axis{
		Label: "percentile", Log: true, Ticks: []float64{1, 2, 10, 100, 1000, 10000},
		Format: func(x float64) string { return strconv.FormatFloat(100-100/x, 'g', 4, 64) + "%" },
	}}
}

// byPercentile ends where the samples do: a hundred of them say nothing of the 99.9th.
func (o Operation) byPercentile() (points []plot.Point) {
	h, err := hdrhistogram.Decode([]byte(o.Histogram))
	if err != nil {
		return nil
	}
	const pointsPerNine, nines = 20, 4
	for i := range pointsPerNine*nines + 1 {
		x := math.Pow(10, float64(i)/pointsPerNine)
		if x > float64(h.TotalCount()) {
			break
		}
		points = append(points, plot.Point{X: x, Y: float64(h.ValueAtPercentile(100-100/x)) / 1000})
	}
	return points
}

func (r *Report) byStep(of func(Latency) float64) (points []plot.Point) {
	for _, step := range r.Steps {
		points = append(points, plot.Point{X: float64(step.Rooms), Y: of(step.Latency)})
	}
	slices.SortStableFunc(points, func(a, b plot.Point) int { return cmp.Compare(a.X, b.X) })
	return points
}

// latencyOverTime gives each point its worst second, so that a spike is never averaged away.
func (o Operation) latencyOverTime(of func(Latency) float64) []plot.Point {
	last := 0
	for _, s := range o.Series {
		last = max(last, s.Second)
	}
	return overTime(o.Series, last, func(samples []Sample, _ int) (worst float64) {
		for _, s := range samples {
			worst = max(worst, of(s.Latency))
		}
		return worst
	})
}

// rateOverTime counts a second without a sample as 0, and leaves out a last second that is not whole.
func (r *Report) rateOverTime(op Operation, of func(Sample) int64) []plot.Point {
	return overTime(op.Series, int(min(r.Seconds, math.MaxInt32)), func(samples []Sample, seconds int) (rate float64) {
		for _, s := range samples {
			rate += float64(of(s)) / float64(seconds)
		}
		return rate
	})
}

// overTime cuts the seconds from 1 to last into spans, and makes a point at the end of each.
func overTime(series []Sample, last int, value func(samples []Sample, seconds int) float64) (points []plot.Point) {
	if last = min(last, math.MaxInt32/2); last < 1 || len(series) == 0 {
		return nil
	}
	span := (last-1)/mostPoints + 1
	spans := make([][]Sample, (last-1)/span+1)
	for _, s := range series {
		if s.Second >= 1 && s.Second <= last {
			spans[(s.Second-1)/span] = append(spans[(s.Second-1)/span], s)
		}
	}
	for i, samples := range spans {
		end := min((i+1)*span, last)
		points = append(points, plot.Point{X: float64(end), Y: value(samples, end-i*span)})
	}
	return points
}
