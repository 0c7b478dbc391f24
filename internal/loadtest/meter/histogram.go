package meter

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/usher-rooms/usher/loadtest/result"
)

// newHistogram makes one for microseconds, up to an hour, with three significant digits.
func newHistogram() *hdrhistogram.Histogram {
	return hdrhistogram.New(1, time.Hour.Microseconds(), 3)
}

// latencyOf sums up a histogram of microseconds.
func latencyOf(h *hdrhistogram.Histogram) result.Latency {
	if h.TotalCount() == 0 {
		return result.Latency{}
	}
	at := func(percentile float64) float64 { return float64(h.ValueAtPercentile(percentile)) / 1000 }
	return result.Latency{P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: float64(h.Max()) / 1000}
}

// encode writes a histogram in HdrHistogram's compressed V2 form, in base64, which its other libraries read.
func encode(h *hdrhistogram.Histogram) string {
	text, _ := h.EncodeV2() // it writes only to memory
	return string(text)
}
