package hathora

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// metricPoint has its timestamp in Unix seconds.
type metricPoint struct {
	Timestamp int64   `json:"timestamp"`
	Value     float64 `json:"value"`
}

// metricReaders gives CPU in cores and memory in bytes. What usher does not measure has no reader, and an empty series.
var metricReaders = map[string]func(api.UsageSample) float64{
	"cpu":               func(s api.UsageSample) float64 { return s.CPU },
	"memory":            func(s api.UsageSample) float64 { return math.Round(s.MemoryMB * (1 << 20)) },
	"activeConnections": func(s api.UsageSample) float64 { return float64(s.Connections) },
	"rateEgress":        nil,
	"totalEgress":       nil,
	"gpuMemory":         nil,
	"gpuUtilization":    nil,
}

var metricNames = slices.Sorted(maps.Keys(metricReaders))

// metricsQuery asks for series from start to end, with at most one point in each step.
type metricsQuery struct {
	names      []string
	start, end time.Time
	step       time.Duration
}

func readMetricsQuery(r *request) (metricsQuery, error) {
	end, endErr := r.instant("end", time.Now())
	start, startErr := r.instant("start", end.Add(-time.Hour))
	step, stepErr := r.number("step", 60, 1, math.MaxInt32)
	q, err := metricsQuery{r.query["metrics"], start, end, time.Duration(step) * time.Second}, cmp.Or(endErr, startErr, stepErr)
	if err == nil && start.After(end) {
		err = limits.Field("start", errors.New("is after end"))
	}
	for _, name := range q.names {
		err = cmp.Or(err, limits.Field("metrics", limits.OneOf(name, metricNames...)))
	}
	if q.names == nil {
		q.names = metricNames
	}
	return q, err
}

func (a *API) processMetrics(r *request) (any, error) {
	query, err := readMetricsQuery(r)
	if err != nil {
		return nil, err
	}
	usage, err := r.hosting().Usage(r.context(), r.fleet, r.id)
	return query.series(usage.Samples), err
}

func (q *metricsQuery) series(samples []api.UsageSample) map[string][]metricPoint {
	// Each step keeps its last sample, so that the newest is never left out.
	var kept []api.UsageSample
	stepOf := func(s api.UsageSample) time.Duration { return s.At.Sub(q.start) / q.step }
	for _, s := range samples {
		switch {
		case s.At.Before(q.start) || s.At.After(q.end):
		case len(kept) > 0 && stepOf(kept[len(kept)-1]) == stepOf(s):
			kept[len(kept)-1] = s
		default:
			kept = append(kept, s)
		}
	}
	all := map[string][]metricPoint{}
	for _, name := range q.names {
		points, read := []metricPoint{}, metricReaders[name]
		for i := 0; i < len(kept) && read != nil; i++ {
			points = append(points, metricPoint{kept[i].At.Unix(), read(kept[i])})
		}
		all[name] = points
	}
	return all
}
