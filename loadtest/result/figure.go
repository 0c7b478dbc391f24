package result

import (
	"math"
	"strconv"
	"strings"
)

// figure is one number of an operation, which tables show and thresholds limit.
type figure struct {
	of     func(Operation) float64
	format func(float64) string
	isTime bool
}

var figures = map[string]figure{
	"count":  {func(o Operation) float64 { return float64(o.Count) }, number, false},
	"errors": {func(o Operation) float64 { return float64(o.Failed()) }, number, false},
	"rate":   {func(o Operation) float64 { return o.Rate }, perSecond, false},
	"p50":    {func(o Operation) float64 { return o.Latency.P50 }, milliseconds, true},
	"p90":    {func(o Operation) float64 { return o.Latency.P90 }, milliseconds, true},
	"p99":    {func(o Operation) float64 { return o.Latency.P99 }, milliseconds, true},
	"p99.9":  {func(o Operation) float64 { return o.Latency.P999 }, milliseconds, true},
	"max":    {func(o Operation) float64 { return o.Latency.Max }, milliseconds, true},
}

// columns are the figures in the order in which tables show them.
var columns = []string{"count", "errors", "rate", "p50", "p90", "p99", "p99.9", "max"}

var errorShare = figure{func(o Operation) float64 { return 100 * float64(o.Failed()) / float64(o.Count) }, percent, false}

// number keeps three digits of a small value, and all whole digits of a large one: 0.0421, 12.5, 1,250,000.
func number(v float64) string {
	if math.Abs(v) < 100 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64) // it was just written
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	text := strconv.FormatFloat(v, 'f', 0, 64)
	for at := len(text) - 3; at > strings.Count(text, "-"); at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func whole[T int | int64](n T) string { return number(float64(n)) }

func perSecond(v float64) string { return number(v) + "/s" }

func percent(v float64) string { return number(v) + "%" }

func milliseconds(ms float64) string {
	if ms >= 1000 {
		return number(ms/1000) + "s"
	}
	return number(ms) + "ms"
}
